"""The gateway's side of the record: history, the outbox, and the routes that reach the logger."""

from bookside_gateway.journal.journal import Journal, open_journal
from bookside_gateway.journal.settings import JournalSettings

__all__ = ["Journal", "JournalSettings", "open_journal"]
