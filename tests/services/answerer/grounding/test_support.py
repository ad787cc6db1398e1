"""The citation checker on model-labelled sentences; docs/model.md has the full table."""

import pytest

from bookside.v1.common_pb2 import Passage
from bookside_answerer.grounding.claims import read
from bookside_answerer.grounding.support import Evidence, backers
from tests.services.answerer.grounding.labelled import BAD, GOOD, score

UNSEEN = ["held-out", "later"]


@pytest.mark.parametrize("parts", [UNSEEN, ["tuning", *UNSEEN]], ids=["unseen", "all"])
def test_most_bad_citations_are_caught_and_few_good_ones_lost(parts):
    caught, bad = score(parts, BAD)
    kept, good = score(parts, GOOD)
    assert good + bad >= 200
    assert caught / bad >= 0.90
    assert kept / good >= 0.95


@pytest.mark.parametrize(
    ("content", "sentence", "backed"),
    [
        ("The pump moves 1,500 litres.", "The pump moves 1500 litres.", True),
        ("The pump moves 200 litres.", "The pump moves two hundred litres.", True),
        ("The gap is 0.50 millimetres wide.", "The gap is 0.5 mm wide.", True),
        ("The gap is 0.5 millimetres wide.", "The gap is 0.5 cm wide.", False),
        ("The gap is 12 millimetres wide.", "The gap is 1.2 millimetres wide.", False),
        ("The driver needs version 1.2.3.", "The driver needs version 1.2.4.", False),
        ("The battery works at -20 degrees.", "The battery works at 20 degrees.", False),
        ("The battery works from 5 to 20 degrees.", "The battery works at 5-20 degrees.", True),
        ("Call `start_pump` to fill the tank.", "Call `stop_pump` to fill the tank.", False),
        ("ROS 2 initialises an IMU.", "ROS2 initializes IMUs.", True),
        ("A List<Widget> holds the parts.", "The parts are held in a `List<Widget>`.", True),
        ("ライダーは光で距離を測ります。", "ライダーは距離を光で測ります。", True),
    ],
)
def test_numbers_and_names_are_compared_by_value(content, sentence, backed):
    passages = {1: Evidence.of(Passage(content=content))}
    assert backers(read(sentence), [1], passages) == ([1] if backed else [])


@pytest.mark.parametrize(
    "content",
    [
        "| Sensor | Weakness |\n|---|---|\n| Sonar | Soft cloth absorbs the pulse |",
        "#### Sonar\n\nSoft cloth absorbs the pulse",
        "- Soft cloth absorbs the pulse\n  ```sh\n  sonar --test\n  ```",
    ],
)
def test_supporting_text_stays_within_what_a_page_can_highlight(content):
    claim = read("A sonar's pulse is absorbed by soft cloth.")
    found = Evidence.of(Passage(content=content)).supporting_text(claim)
    assert found == "Soft cloth absorbs the pulse"
