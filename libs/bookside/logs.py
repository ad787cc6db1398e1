"""JSON log lines on stderr, each with the `query_id` of the turn that caused it."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

query_id: ContextVar[str] = ContextVar("query_id", default="")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if current := query_id.get():
            line["query_id"] = current
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def configure(level: str) -> None:
    """Log Bookside's own lines from `level` up, and libraries' from warnings up."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for part in ("", "_cli", "_embedder", "_retriever", "_answerer", "_logger", "_gateway"):
        logging.getLogger(f"bookside{part}").setLevel(level.upper())
