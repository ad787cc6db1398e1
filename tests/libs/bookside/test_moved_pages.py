import pytest

from bookside.moved_pages import Pages
from bookside.v1.common_pb2 import Citation

PAGES = Pages(
    Citation(title=title, url=url, chapter_id=chapter)
    for title, url, chapter in [
        ("Welcome", "/new/", "index"),
        ("Lidar", "/new/chapter-1/lidar", "chapter-1"),
        ("Lidar lab", "/new/chapter-1/lab", "chapter-1"),
        ("Exercises", "/new/chapter-1/a/exercises", "chapter-1"),
        ("Exercises", "/new/chapter-1/b/exercises", "chapter-1"),
    ]
)


@pytest.mark.parametrize(
    ("title", "url", "chapter", "now"),
    [
        ("Welcome › Start", "/#start", "index", "/new/#start"),
        ("Lidar lab › Aim", "/old/chapter-1/lab.html#aim", "chapter-1", "/new/chapter-1/lab#aim"),
        ("An old title", "/chapter-1/lidar/", "chapter-1", "/new/chapter-1/lidar"),
        ("Exercises", "/chapter-1/b/exercises", "chapter-1", "/new/chapter-1/b/exercises"),
        ("Lidar", "/new/chapter-1/lab#x", "chapter-1", "/new/chapter-1/lab#x"),
        ("Removed", "/new/chapter-1/removed", "chapter-1", "/new/chapter-1/removed"),
        ("Lidar", "/other/lidar", "other", "/other/lidar"),
    ],
)
def test_a_link_follows_its_page_and_never_jumps_to_another(title, url, chapter, now):
    assert PAGES.current(Citation(title=title, url=url, chapter_id=chapter)).url == now
