"""Stems."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bookside.words import stems


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ROS2", "ROS 2"),
        ("create_subscription", "createSubscription"),
        ("IMUs", "imu"),
        ("randomisation", "randomized"),
        ("Bézier", "bezier"),
        ("How do I tune it?", "tuning"),
        ("doesn’t work", "works"),
        ("ＬＩＤＡＲ", "lidar"),
    ],
)
def test_spellings_of_one_thing_have_the_same_stems(one, other):
    assert set(stems(one)) == set(stems(other)) != set()


def test_an_identifier_is_found_by_its_words_and_as_a_whole():
    assert set(stems("health check timeout")) < set(stems("HealthCheckTimeout"))


def test_text_without_spaces_is_matched_by_character():
    assert set(stems("電池")) & set(stems("この電池は重い"))


@given(st.text(), st.text())
def test_no_stem_is_lost_beside_other_text(one, other):
    assert set(stems(one)) | set(stems(other)) <= set(stems(f"{one} , {other}"))
