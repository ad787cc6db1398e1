"""Each file under BOOK is read, held back or skipped with a reason, and only one of these."""

import tempfile
from pathlib import Path

from hypothesis import given, reject, settings
from hypothesis import strategies as st

from benchmarks.harness.files import captions, epub, latex, notebook, prose, zipped
from bookside_book import BookError
from tests.libs.bookside_book.books import held, read, skipped

PAGE = "<!doctype html><h1>{0}</h1><p>All about {0}."
FILES = {
    "a.md": "Clay.",
    "empty.md": "",
    "soon.md": "---\ndraft: true\n---\nSoon.",
    "b.mdx": "import P from './_p.mdx';\n\n<P />",
    "_p.mdx": "A part.",
    "index.html": PAGE.format("home"),
    "lab.html": PAGE.format("labs"),
    "lab.ipynb": notebook(prose("A lab.")),
    "grades.txt": "Ann has an A.",
    "requirements.txt": "numpy",
    "main.tex": latex(r"Kilns. \input{part} \input{gradebook} \input{a.md}"),
    "part.tex": "A part.",
    "gradebook.tex": "Ann has an A.",
    "main.pdf": "damaged",
    "book.epub": epub({"a": "<p>Glaze.</p>"}),
    "talk.vtt": captions((0, "Hello.")),
    "talk.mp4": "x",
    **dict.fromkeys(["marks.xls", "old.doc", "kiln.png", "Makefile", "course.mbz"], "x"),
}
FOLDERS = ["", "docs/", "later/", "_old/", "_drafts/", "lab_files/", "w.zip/", "docs/w.zip/"]
CONFIGS = [{}, {}, {"mkdocs.yml": "site_name: S"}, {"_config.yml": ""}, {"sitemap.xml": ""}]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dictionaries(st.sampled_from(FOLDERS), st.sets(st.sampled_from(list(FILES))), max_size=3),
    st.sampled_from(CONFIGS),
    st.lists(st.sampled_from(["later/", "*.tex", "part.tex", "*.zip", "*.mp4", "lab.*"])),
    st.lists(st.sampled_from(["grades.txt", "gradebook.tex"])),
    st.booleans(),
)
def test_the_summary_adds_up(folders, config, exclude, include, all_files):
    is_site = "sitemap.xml" in config
    always = {"index.html": FILES["index.html"]} if is_site else {"docs/z.md": "Always."}
    files, members = config | always, {}
    for folder, names in folders.items():
        if folder.endswith(".zip/"):
            files[folder[:-1]] = zipped({name: FILES[name] for name in sorted(names)})
            members[folder[:-1]] = [folder + name for name in names]
        else:
            files |= {folder + name: FILES[name] for name in names}
    with tempfile.TemporaryDirectory() as root:
        try:
            book = read(Path(root), files, exclude=exclude, include=include, all_files=all_files)
        except BookError:
            reject()
    summary = book.summary
    left_out = [path for group in summary.skipped if group.reason for path in group.files]
    listed = [*summary.files.values(), *summary.parts, *held(book), *left_out]
    expected = [
        n for path in files for n in ([path] if path in listed else members.get(path, [path]))
    ]
    assert sorted(listed) == sorted(expected)
    assert summary.pages == len(summary.files)


def test_nothing_in_a_teachers_folder_is_dropped_in_silence(tmp_path):
    files = {"week1.zip": zipped({"a.txt": "Clay."}), "talk.vtt": FILES["talk.vtt"]}
    files |= {"marks.xls": "x", "week1_files/handout.txt": "Slip."}
    book = read(tmp_path, files)
    assert sorted(book.summary.files) == ["talk.vtt", "week1.zip/a.txt"]
    assert skipped(book) == {
        "marks.xls": "not a format that Bookside reads",
        "week1_files/handout.txt": "in a folder of another file's parts"
        " (add --all-files to read them)",
    }
    assert "week1_files/handout.txt" in read(tmp_path, {}, all_files=True).summary.files
