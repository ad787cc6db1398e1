"""The program with which a gateway reads a teacher's uploads, as `bookside ingest` reads a folder.

`bookside_gateway.uploads.reading` starts it, and says what it is given and must leave.
"""

import gc
import json
import os
import shutil
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

from bookside_cli import GC_THRESHOLD

OUT_OF_MEMORY = 3  # As the gateway has it. Importing that would come before the limit.


def _end_with_the_gateway(folder: Path) -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _limit(memory_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(10)  # Readers' questions come first.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit is in force, or the system has none.
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))


def main(folder: Path) -> None:
    threading.Thread(target=_end_with_the_gateway, args=[folder], daemon=True).start()
    # Before the imports, which the limit is to hold for too.
    _limit(json.loads((folder / "job.json").read_bytes())["memory_bytes"])
    gc.set_threshold(GC_THRESHOLD)
    try:
        from bookside_cli.upload_report import write_reading

        write_reading(folder, lambda done, total: print(done, total, flush=True))
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except BrokenPipeError:
        _end_with_the_gateway(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
