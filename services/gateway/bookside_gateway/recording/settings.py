"""The gateway's settings for the record of turns and the author's report."""

from pydantic import Field, SecretStr

from bookside.settings import Settings


class RecordingSettings(Settings):
    admin_token: SecretStr | None = Field(
        None,
        description="Opens `/admin` and `/api/admin/*` as `Authorization: Bearer`. Unset, `serve` "
        "makes one and prints the link, and a gateway run alone keeps those routes shut.",
    )
    outbox_max_mb: float = Field(
        256,
        gt=0,
        description="Megabytes of turns that may wait on disk for the logger. Past that, readers "
        "still get answers and new turns go unrecorded.",
    )
