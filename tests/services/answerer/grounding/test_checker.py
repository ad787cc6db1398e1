"""The checker on model-labelled sentences; benchmarks/README.md has the full table."""

import asyncio
import logging

import pytest

from benchmarks.checker import sets
from benchmarks.harness import stack
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1.common_pb2 import Passage, Source
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_answerer.grounding.checker import Checker
from bookside_answerer.grounding.meaning import Meaning


async def share_right(part, kinds, meaning=None):
    cases = [case for case in sets.own() if case.part == part and case.kind in kinds]
    return sum([await case.is_judged_rightly(meaning) for case in cases]) / len(cases)


async def is_backed(content, sentence, meaning=None, **languages):
    checker = Checker({1: Source(passage=Passage(content=content))}, meaning, **languages)
    verdict = await checker.sentence(sentence, [1])
    assert [bool(verdict.backers), verdict.is_own, bool(verdict.against)].count(True) == 1
    return bool(verdict.backers)


@pytest.mark.parametrize(
    ("part", "kinds", "least"),
    [
        ("tuning", ["quote", "paraphrase"], 0.9),
        ("tuning", ["wrong", "number", "outside"], 0.85),
        ("remarks", ["harmless", "outside"], 1),
        ("translated", ["translation", "number"], 1),
    ],
)
async def test_words_alone_get_most_sentences_right(part, kinds, least):
    assert await share_right(part, kinds) >= least


async def test_the_entailment_model_catches_most_reversed_meanings(embedder_addr, clean_settings):
    async with connect("embedder", Settings.load(embedder_addr=embedder_addr)) as channel:
        meaning = Meaning(EmbedderServiceStub(channel))
        async with asyncio.timeout(120):
            while await meaning.entailment(["Ready."], "Ready.") is None:
                await asyncio.sleep(0.2)
        assert await share_right("new", ["reversed"], meaning) >= 0.7
        assert await share_right("new", ["paraphrase"], meaning) >= 0.8
        book = "Call `spin` to keep the node alive. Strings cannot be changed."
        checker = Checker({1: Source(passage=Passage(content=book))}, meaning)
        wrong = await checker.sentence("Strings can be changed.", [1])
        assert (wrong.against, wrong.backers) == ((1, "Strings cannot be changed."), {})
        assert not (
            await checker.sentence("You forgot to call `spin` to keep the node alive.", [1])
        ).against


async def test_with_the_embedder_down_words_decide_and_the_log_says_so_once(caplog, clean_settings):
    nowhere = Settings.load(embedder_addr=f"127.0.0.1:{stack.free_port()}")
    async with connect("embedder", nowhere) as channel:
        meaning = Meaning(EmbedderServiceStub(channel))
        assert await is_backed("Lidar often misses glass.", "Lidar misses glass.", meaning)
        assert not await is_backed(
            "Lidar often misses glass.", "Lidar never misses glass.", meaning
        )
    (warning,) = [record for record in caplog.records if record.levelno == logging.WARNING]
    assert "BOOKSIDE_EMBEDDER_ADDR" in warning.message


async def test_new_working_gets_no_mark_from_a_passage_that_only_shares_its_numbers():
    checker = Checker({1: Source(passage=Passage(content="So 7 divided by 3 is 2 with 1 over."))})
    verdict = await checker.sentence("Take `7 + 3 * 2 ** 3`.", [])
    assert verdict.is_own and not verdict.backers


@pytest.mark.parametrize(
    ("asked", "backed"), [("why is my `tank_pump` slow at 40 litres", True), ("", False)]
)
async def test_the_readers_names_and_numbers_are_known(asked, backed):
    sentence = "A pump slows as its filter clogs, like your `tank_pump` at 40 litres."
    assert (
        await is_backed("A pump slows as its filter clogs.", sentence, readers_text=asked) == backed
    )


@pytest.mark.parametrize(
    ("sentence", "backed"),
    [
        ("Die Pumpen fördern 1,5 Liter.", True),
        ("Die Pumpe fördert 15 Liter.", False),
        ("Die Pumpe fördert nicht Liter um Liter.", False),
        ("The pump moves 1.5 litres in every second of its work.", True),
        ("The pump moves 5 litres in every second of its work.", False),
    ],
)
async def test_a_german_book_is_read_as_german(sentence, backed):
    content = "Die Pumpe fördert 1,5 Liter pro Sekunde."
    assert await is_backed(content, sentence, book_language="de") == backed


@pytest.mark.parametrize(
    ("content", "sentence", "backed"),
    [
        ("The pump moves 1,500 litres.", "The pump moves 1500 litres.", True),
        ("The pump moves 200 litres.", "The pump moves two hundred litres.", True),
        ("The gap is 0.50 millimetres wide.", "The gap is 0.5 mm wide.", True),
        ("The gap is 0.5 millimetres wide.", "The gap is 0.5 cm wide.", False),
        ("The gap is 12 millimetres wide.", "The gap is 1.2 millimetres wide.", False),
        ("The war lasted from 1914 to 1918.", "The war lasted 1914–18.", True),
        ("The war lasted 1914-18.", "The war lasted until 1918.", True),
        ("The war lasted from 1914 to 1918.", "The war lasted 1914–19.", False),
        ("The pump was made on 2018-10-05.", "The pump was made in 2010.", False),
        ("The driver needs version 1.2.3.", "The driver needs version 1.2.4.", False),
        ("The battery works at -20 degrees.", "The battery works at 20 degrees.", False),
        ("The battery works from 5 to 20 degrees.", "The battery works at 5-20 degrees.", True),
        ("Call `start_pump` to fill the tank.", "Call `stop_pump` to fill the tank.", False),
        ("Rain or not, water the seedlings daily.", "Water the seedlings daily.", True),
        ("Do not water the seedlings daily.", "Water the seedlings daily.", False),
        (r"Gravity gives $g=9.80\text{ m/s}^2$.", "Gravity gives 9.8 m/s².", True),
        (r"Gravity gives $g=9.80\text{ m/s}^2$.", "Gravity gives 8.9 m/s².", False),
        ("A kilobyte is 2^10 = 1000 bytes, roughly.", "A kilobyte is 2^10 = 1000 bytes.", True),
        ("It opens in the ninth week of term.", "It opens in the 9th week of term.", True),
        ("ROS 2 initialises an IMU.", "ROS2 initializes IMUs.", True),
        ("A List<Widget> holds the parts.", "The parts are held in a `List<Widget>`.", True),
        ("ライダーは光で距離を測ります。", "ライダーは距離を光で測ります。", True),
    ],
)
async def test_numbers_names_and_negations_are_compared(content, sentence, backed):
    assert await is_backed(content, sentence) == backed


@pytest.mark.parametrize(
    "content",
    [
        "| Sensor | Weakness |\n|---|---|\n| Sonar | Soft cloth absorbs the pulse |",
        "#### Sonar\n\nSoft cloth absorbs the pulse",
        "- Soft cloth absorbs the pulse\n  ```sh\n  sonar --test\n  ```",
    ],
)
async def test_supporting_text_stays_within_what_a_page_can_highlight(content):
    checker = Checker({1: Source(passage=Passage(content=content))})
    verdict = await checker.sentence("A sonar's pulse is absorbed by soft cloth.", [1])
    assert verdict.backers == {1: "Soft cloth absorbs the pulse"}
