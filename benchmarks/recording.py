"""What reading the history and recording the turn add to a turn, as in `bookside serve`.

    python -m benchmarks.recording

It includes masking and both gRPC calls, on SQLite unless DATABASE_URL is set.
"""

import statistics
import tempfile
import time

import uvloop

from benchmarks.harness.loggers import new_id, turn
from bookside_gateway.recording.recorder import open_recorder
from bookside_gateway.recording.settings import RecordingSettings
from bookside_logger.server import running
from bookside_logger.settings import LoggerSettings

TURNS = 1000


async def main(folder: str) -> None:
    reading, recording = [], []
    async with (
        running(LoggerSettings.load(data_dir=folder), f"unix:{folder}/logger") as address,
        open_recorder(RecordingSettings.load(data_dir=folder, logger_addr=address)) as recorder,
    ):
        cpu = time.process_time()
        for session_id in [each for _ in range(TURNS // 4) for each in [new_id()] * 4]:
            asked = turn(
                session_id=session_id,
                answer="Lidar measures range with light. " * 20,
                retrieved=[{"id": new_id(), "mark": mark} for mark in (1, 0, 0, 0, 0)],
                question_vector={"values": [0.05] * 384},
            )
            start = time.perf_counter()
            await recorder.history(session_id)
            reading.append(time.perf_counter() - start)
            await recorder.record(asked)
            recording.append(time.perf_counter() - start - reading[-1])
        cpu = time.process_time() - cpu
    print(
        f"median history {statistics.median(reading) * 1000:.2f} ms, "
        f"record {statistics.median(recording) * 1000:.2f} ms; CPU {cpu / TURNS * 1000:.2f} ms"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        uvloop.run(main(folder))
