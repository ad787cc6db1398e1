"""How the CPU time of reading grows with a Word file, a deck or a PDF.

    python -m benchmarks.office_reading

A file is read ten times, and one of ten times its size once. The better of two such rounds counts.
"""

import resource
from copy import deepcopy
from io import BytesIO

from pptx import Presentation

from benchmarks.harness import files

TEXT = "Clay shrinks as it dries, and again in the kiln. Allow an eighth for that"


def word_paragraphs(n):
    section = files.paragraph("Clay", style="heading 1") + files.paragraph(TEXT) * 9
    return files.docx(section * (n // 10))


def word_table(n):
    row = f"<w:tr>{f'<w:tc>{files.paragraph(TEXT)}</w:tc>' * 2}</w:tr>"
    return files.docx(f"<w:tbl>{row * n}</w:tbl>")


def deck(slides=1, rows=1, shapes=1):
    made = Presentation()
    for _ in range(slides):
        slide = made.slides.add_slide(made.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = "Clay", TEXT
    table = slide.shapes.add_table(1, 2, 0, 0, 9, 9).table
    table.cell(0, 0).text = TEXT
    table._tbl.extend([deepcopy(table._tbl[-1]) for _ in range(rows - 1)])
    box = slide.shapes.add_textbox(0, 0, 9, 9)
    box.text = TEXT
    for left in range(1, shapes):
        box.element.addprevious(deepcopy(box.element))
        box.left = left
    made.save(saved := BytesIO())
    return saved.getvalue()


def pdf_pages(n):
    """One paragraph from the first page to the last, with a fraction on every line."""
    page = [
        drawn
        for y in range(200, 600, 14)
        for drawn in (
            files.line(72, y, TEXT),
            files.line(380, y - 4, "1", size=7),
            files.rule(380, y - 2.5, 383.5, y - 2.5),
            files.line(380, y + 3.5, "2", size=7),
            files.line(386, y, "or so"),
        )
    ]
    return files.pdf(*[page] * n)


CASES = [
    ("Word, paragraphs", ".docx", 1000, word_paragraphs),
    ("Word, a table's rows", ".docx", 500, word_table),
    ("PowerPoint, slides", ".pptx", 100, lambda n: deck(slides=n)),
    ("PowerPoint, a table's rows", ".pptx", 500, lambda n: deck(rows=n)),
    ("PowerPoint, a slide's shapes", ".pptx", 300, lambda n: deck(shapes=n)),
    ("PDF, pages", ".pdf", 20, pdf_pages),
]


def cpu_seconds():
    """With those of the process that extracts a PDF's text."""
    both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in both)


def seconds(suffix, data, times):
    before = cpu_seconds()
    for _ in range(times):
        files.parse(suffix, data)
    return (cpu_seconds() - before) / times


def main():
    for name, suffix, size, make in CASES:
        made = (make(size), 10), (make(10 * size), 1)
        rounds = [[seconds(suffix, data, times) for data, times in made] for _ in range(2)]
        small, large = map(min, zip(*rounds, strict=True))
        print(f"{name}: {size:,} in {small:.2f} s, ten times as many in {large / small:.1f}x that")


if __name__ == "__main__":
    main()
