import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bookside.errors import InvalidInputError
from bookside_retriever.store.catalog import Catalog, Page

OLD = Page("module-1-ros2/chapter-2-pub.md", "1.0", "/b/1.0/ros2/pub", "", "module-1/chapter-2")
PUB = Page(OLD.file_path, "", "/b/ros2/pub", "", "module-1/chapter-2", "module-1")
HOME = Page("README.md", "", "/", "", "README")
GAIT = Page("gait/index.md", "", "/b/gait/index.html", "", "gait/index", "gait")
CAFE = Page("café 1.2.md", "", "/b/café%201.2/", "", "café 1.2")
SHARP = Page("c#.md", "", "/b/c%23", "", "c#")
PLAIN_C = Page("c.md", "", "/b/c", "", "c")
CATALOG = Catalog(
    "model", 3, 1, 7, {"é": 2}, [OLD, PUB, HOME, GAIT, CAFE, SHARP, PLAIN_C], "", "", "", 0.0
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("module-1/chapter-2", PUB),
        (" Module-1/Chapter-2\n", PUB),
        ("module-1-ros2/chapter-2-pub.md", PUB),
        ("./module-1-ros2/chapter-2-pub", PUB),
        ("docs/module-1-ros2/chapter-2-pub.md", PUB),
        ("module-1-ros2\\chapter-2-pub.MDX", PUB),
        ("/b/ros2/pub/", PUB),
        ("b/ros2/pub.html", PUB),
        ("https://example.org/b/ros2/pub?tab=mac#setup", PUB),
        ("/b/1.0/ros2/pub/", OLD),
        ("/", HOME),
        ("/index.html", HOME),
        ("https://example.org", HOME),
        ("/b/gait/", GAIT),
        ("/b/caf%C3%A9%201.2", CAFE),
        ("cafe\u0301 1.2", CAFE),
        ("c#.md", SHARP),
        ("/b/c%23/", SHARP),
        ("/b/c#top", PLAIN_C),
        ("", None),
        ("#setup", None),
        ("/b/ros2", None),
        ("http://[broken", None),
    ],
)
def test_a_page_is_found_however_it_is_named(name, expected):
    assert CATALOG.find_page(name) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("module-1", "module-1"),
        ("module-1-ros2", "module-1"),
        (" Module-1-ROS2/", "module-1"),
        ("", ""),
        ("ALL", ""),
    ],
)
def test_a_module_is_found_by_id_or_folder(name, expected):
    assert CATALOG.find_module(name) == expected


def test_an_unknown_module_lists_the_known_ones():
    with pytest.raises(InvalidInputError, match=r"use one of: all, gait, module-1$"):
        CATALOG.find_module("module-10")


@given(st.text() | st.text("/#?%[]:.\\ bc"))
def test_any_name_gives_a_page_or_none(name):
    assert CATALOG.find_page(name) in [None, *CATALOG.pages]
    with contextlib.suppress(InvalidInputError):
        assert CATALOG.find_module(name) in ["", *CATALOG.modules]


def test_a_catalog_survives_storage():
    assert Catalog.from_json(CATALOG.to_json(), "here") == CATALOG
