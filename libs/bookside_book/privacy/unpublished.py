"""Pages whose front matter says that they are not published, or not yet."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

UNPUBLISHED = "it is not published in the course"


def why_unpublished(front_matter: Mapping[str, Any], path: str, *, is_scheduled: bool) -> str:
    """Empty for a page that is published. `is_scheduled` says that its site goes by dates."""
    values = {str(key).lower(): value for key, value in front_matter.items()}
    for key in ("published", "publish"):
        if str(values.get(key)).lower() in ("false", "no", "off"):
            return f"its front matter has `{key}: false`"
    for key in ("draft", "unlisted"):
        if str(values.get(key)).lower() in ("true", "yes", "on"):
            return f"its front matter has `{key}: true`"
    if values.get("workflow_state") == "unpublished":
        return UNPUBLISHED
    if is_scheduled:
        now = datetime.now(UTC)
        written = values.get("publishdate") or values.get("date") or PurePosixPath(path).name[:10]
        if (start := _time(written)) and start > now:
            return f"it is dated {start:%Y-%m-%d}, which is still to come"
        if (end := _time(values.get("expirydate"))) and end < now:
            return f"it expired on {end:%Y-%m-%d}"
    return ""


def is_to_come(written: str) -> bool:
    return bool((moment := _time(written)) and moment > datetime.now(UTC))


def _time(value: object) -> datetime | None:
    """Jekyll writes a space before the offset. With none, the time is this machine's."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(str(value).replace(" +", "+").replace(" -", "-"))
        return moment if moment.tzinfo else moment.astimezone()
    return None
