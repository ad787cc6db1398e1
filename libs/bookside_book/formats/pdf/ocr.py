"""A program that reads a PDF on its input, and prints the lines on the given pages as JSON.

Like `extract.py`, it imports none of Bookside.
"""

import json
import math
import os
import sys
from contextlib import suppress
from statistics import fmean, median
from typing import Any

import pypdfium2 as pdfium

PIXELS = 2000
"""Along a page's longer side, whatever its size."""
MAX_MEMORY_BYTES = 4_000_000_000
MAX_THREADS = 4
# In a script that the model does not know, or upside down, it guesses, and is less sure.
MIN_CONFIDENCE = 0.85
MIN_LINES_TO_TURN = 5


def _page(engine: Any, page: Any) -> dict[str, Any]:
    scale = PIXELS / max(page.get_size())
    for rotation in (0, 90, 270, 180):
        picture = page.render(scale=scale, rotation=rotation, draw_annots=False).to_pil()
        found = engine(picture)
        if not getattr(found, "txts", None):
            break
        lengths = [len(text) for text in found.txts]
        across, down = (sum(math.dist(box[0], box[n]) for box in found.boxes) for n in (1, 3))
        if across > down and fmean(found.scores, lengths) >= MIN_CONFIDENCE:
            # As if it were A4, since a scan's own size is often its count of pixels.
            unit = PIXELS / 842
            box = [0, 0, picture.width / unit, picture.height / unit]
            return {"box": box, "lines": _lines(found.txts, found.boxes / unit)}
        if len(lengths) < MIN_LINES_TO_TURN:
            break
    return {"lines": []}


def _lines(texts: list[str], boxes: Any) -> list[tuple[str, float, float, float, float]]:
    """Each one's text, left, right, middle and height, as if the page had lain straight."""
    longest = sorted(boxes, key=lambda box: box[0][0] - box[1][0])[: len(boxes) // 2 + 1]
    slant = median(math.atan2(b[1][1] - b[0][1], b[1][0] - b[0][0]) for b in longest)
    cos, sin = math.cos(slant), math.sin(slant)
    lines = []
    for text, box in zip(texts, boxes.tolist(), strict=True):
        xs, ys = [x * cos + y * sin for x, y in box], [y * cos - x * sin for x, y in box]
        if text.strip():
            lines.append((text.strip(), min(xs), max(xs), fmean(ys), math.dist(box[0], box[3])))
    return lines


def main(numbers: list[int]) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower limit is in force.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    # Or ONNX Runtime would report its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from rapidocr import RapidOCR

    document = pdfium.PdfDocument(sys.stdin.buffer.read())
    threads = min(MAX_THREADS, max((os.cpu_count() or 1) // 2, 1))
    engine = RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": threads,
        }
    )
    for number in numbers:
        try:
            found = _page(engine, document[number - 1])
        except pdfium.PdfiumError:
            found = {"lines": []}
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main([int(number) for number in sys.argv[1:]])
