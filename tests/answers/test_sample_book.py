"""Answers as a reader meets them, with default settings and with reranking off."""

import re

import pytest

from benchmarks.harness import stack
from tests.answers.reader import pages, quoted, reader, sections

LIDAR, PID = "module-2-sensing/chapter-1-lidar.md", "module-3-control/chapter-1-pid.md"
LISTING = (
    "".join(
        f"def move_joint_{n}(arm, angle):\n\tif angle > LIMIT_{n}:\n\t\traise OutOfRange({n})\n\n"
        for n in range(20)
    )
    + "WATCHDOG_TIMEOUT = 250\n"
)
LISTENER = "```python\nbus = open_bus(GRIPPER)\nbus.create_listener(on_message, depth=10)\n```"
STEPS = "".join(
    f"{n}. Turn joint {n} slowly by hand, and wipe away what runs out.\n" for n in range(1, 25)
)


@pytest.fixture(scope="module")
def not_reranking(tmp_path_factory, sample_index):
    data_dir = stack.copy_data_dir(sample_index, tmp_path_factory.mktemp("plain") / "data")
    with stack.serve(stack.SAMPLE_BOOK, data_dir, env={"BOOKSIDE_RERANK": "off"}) as process:
        yield process.url


@pytest.fixture(params=["gateway", "not_reranking"])
def ask(request):
    return reader(request.getfixturevalue(request.param))


def test_the_sample_book_keeps_its_score(gateway):
    questions = stack.SAMPLE_BOOK / "questions.jsonl"
    result = stack.bookside("eval", questions, "--url", gateway, "--min-score", 86)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    "question",
    ["How do I create a ROS 2 subscriber?", "ROS2 create_subscription", "MAKE A SUBSCIRBER"],
)
def test_identifiers_and_typos_find_the_section(ask, question):
    assert ask(question)["sources"][0]["url"].endswith("pub-sub#creating-a-subscriber")


@pytest.mark.parametrize(
    "question", ["How do I bake sourdough?", "How do I simulate lidar in Webots?"]
)
def test_what_the_book_does_not_say_is_declined(ask, question):
    reply = ask(question)
    assert (reply["answered"], reply["sources"]) == (False, [])
    assert reply["suggestions"]


def test_a_follow_up_keeps_its_subject(ask):
    ask("What is lidar?")
    answer = ask("How far can it see?")["answer"]
    assert "12 metres" in answer
    assert "4 metres" not in answer


def test_a_follow_up_is_not_drawn_to_another_subject_by_its_wording(gateway):
    ask = reader(gateway)
    ask("What is sonar?")
    answer = quoted(ask("How far can it see?"))[0]
    assert "4 metres" in answer
    assert "12 metres" not in answer


def test_a_new_topic_drops_the_old_one(ask):
    for question in ("What is lidar?", "How far can it see?", "Where does it fail?"):
        assert LIDAR in pages(ask(question))
    assert {s["module_id"] for s in ask("How do I tune a PID loop?")["sources"]} == {"module-3"}


@pytest.mark.parametrize(
    "question", ["What about stepper motors?", "Is it hard to tune a PID loop?"]
)
def test_a_loose_follow_up_on_an_unrelated_thing_is_a_new_topic(ask, question):
    ask("What is lidar?")
    assert {source["module_id"] for source in ask(question)["sources"]} == {"module-3"}


def test_a_follow_up_that_the_book_does_not_answer_is_declined(ask):
    ask("What is lidar?")
    assert not ask("Where was it patented?")["answered"]


def test_go_on_reads_on_to_the_end_of_the_page(ask):
    ask("How far can a lidar see?")
    replies = [ask("go on") for _ in range(3)]
    assert pages(replies[0]) == {LIDAR}
    said = " ".join(reply["answer"] for reply in replies)
    assert said.count("misses glass") == said.count("def nearest_obstacle") == 1
    assert "12 metres" not in said
    assert "end of this page" in replies[-1]["answer"]


def test_explain_this_is_about_the_selection(ask):
    ask("How do I tune a PID loop?")
    reply = ask("Explain this", selected_text="Mirrors create rooms that do not exist")
    assert sections(reply)[0] == "Where it fails"
    assert "passes straight through" in reply["answer"]
    further = ask("go on", selected_text="Mirrors create rooms that do not exist")
    assert "nearest_obstacle" in further["answer"]


def test_a_selection_neither_hides_another_question_nor_answers_it(ask):
    selected = "Mirrors create rooms that do not exist"
    assert PID in pages(ask("How do I tune a PID loop?", selected_text=selected))
    assert not ask("Who patented this?", selected_text=selected)["answered"]


@pytest.mark.parametrize("said", ["hi", "thanks", "👍"])
def test_small_talk_gets_a_short_line_and_no_passage(ask, said):
    reply = ask(said)
    assert 0 < len(reply["answer"]) < 80
    assert reply["sources"] == reply["suggestions"] == []


@pytest.mark.parametrize("page", [LIDAR, "module-2-sensing/chapter-2-sonar.md"])
def test_the_readers_page_is_favoured_and_hides_nothing(ask, page):
    assert ask("What is the range?", chapter_context=page)["sources"][0]["file_path"] == page
    assert PID in pages(ask("How do I tune a PID loop?", chapter_context=page))


def test_a_module_filter_restricts(ask):
    assert PID not in pages(ask("How do I tune a PID loop?", module_filter="module-2"))


LOG = "".join(
    f"[INFO] [17000000{n}.5] [rcl_{n}]: pid=41{n} at /opt/ros/lib/x{n}.so\n" for n in range(12)
)
DISTANCE = """def distance(echo_seconds, celsius=20.0):
    speed_of_sound = 331.3 + 0.606 * celsius
    return speed_of_sound * echo_seconds / 2"""


@pytest.mark.parametrize(
    "message",
    [
        "I have an exam on Monday. What is a node?",
        "What is a node? Thanks, Sam",
        "hey, sorry to bug you. what is a node",
        f"What is a node?\n{LOG}",
        f"What is a node? {LOG}".replace("\n", " "),
        f"{LOG}What is a node?",
    ],
)
def test_chat_and_logs_round_a_question_change_nothing(gateway, message):
    assert reader(gateway)(message)["answer"] == reader(gateway)("What is a node?")["answer"]


def test_a_plea_for_a_simple_explanation_gets_the_definition(ask):
    reply = ask("explain PID like I'm five")
    assert reply["request_type"] == "explain"
    assert "A PID controller is a feedback loop" in quoted(reply)[0]


def test_a_selection_beats_the_last_topic(ask):
    ask("How far can a lidar see?")
    row = "Magnetometer (optional)\tThe magnetic field, for heading\ttesla\tDisturbed by motors"
    reply = ask("Tell me more about this", selected_text=row)
    assert "Magnetometer" in reply["answer"] and LIDAR not in pages(reply)


@pytest.mark.parametrize(
    "question", ["What does the code return?", "Why divide by 2?", "Explain the code line by line"]
)
def test_a_selected_listing_stays_the_subject_with_its_prose(ask, question):
    reply = ask(question, selected_text=DISTANCE)
    assert sections(reply)[0] == "How it works"
    assert "timing the echo" in reply["answer"] and "def distance" in reply["answer"]


def test_a_selection_is_the_subject_of_the_next_turn(ask):
    ask("What is lidar?")
    ask("Explain this", selected_text="Sonar is a sensor that measures distance with sound.")
    reply = ask("What is its range?")
    assert "4 metres" in reply["answer"] and LIDAR not in pages(reply)


def test_what_about_changes_the_subject(gateway):
    ask = reader(gateway)
    ask("What is lidar?")
    ask("How far can it see?")
    assert "4 metres" in ask("What about sonar?")["answer"]
    reply = ask("Where does it fail?")
    assert "curtains" in reply["answer"] and LIDAR not in pages(reply)


def test_a_near_miss_is_declined_with_its_excerpt_and_a_far_one_without(gateway):
    near = reader(gateway)("Is a servo waterproof?")
    assert not near["answered"] and "not sure" in near["answer"]
    assert "servo" in near["suggestions"][0]["excerpt"].lower()
    far = reader(gateway)("How do I bake sourdough?")
    assert not any(suggestion["excerpt"] for suggestion in far["suggestions"])


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("What is a particle filter?", "particle"),
        ("What is the price of a stepper motor?", "price"),
        ("Who invented lidar?", "invented"),
        ("Can a gyroscope work on the moon?", "moon"),
        ("Which company makes the best gyroscope?", "company"),
    ],
)
def test_what_is_asked_about_and_is_not_there_is_named(gateway, question, word):
    assert reader(gateway)(question)["missing"] == [word]


@pytest.mark.parametrize(
    ("question", "selected", "prose"),
    [
        ("Why does it drift?", "Gyroscope\tAngular velocity\trad/s", "called bias"),
        ("Explain this", "class PID", "is a feedback loop"),
    ],
)
def test_a_selection_gets_the_prose_that_explains_it(gateway, question, selected, prose):
    assert prose in quoted(reader(gateway)(question, selected_text=selected))[0]


@pytest.fixture(scope="module")
def tiny_book(tmp_path_factory, embedder_addr):
    book = tmp_path_factory.mktemp("tiny")
    (book / "arm.md").write_text(f"# Arm driver\n\n```python\n{LISTING}```\n")
    (book / "oil.md").write_text(f"# Oiling\n\nTo oil the arm:\n\n{STEPS}")
    (book / "exam.md").write_text(
        "# Exam\n\n## Exercise\n\nCreate a gripper listener. Create the listener alone.\n"
    )
    (book / "gripper.md").write_text(f"# Gripper\n\n## Example\n\n{LISTENER}\n")
    (book / "power.md").write_text("# Power\n\nThe battery lasts two hours.\n")
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_MIN_CONFIDENCE": 0}
    with stack.serve(book, tmp_path_factory.mktemp("data"), env=env) as process:
        yield process.url


def test_a_listing_is_quoted_whole_or_in_part(tiny_book):
    ask = reader(tiny_book)
    assert f"```python\n{LISTING}```" == quoted(ask("Show me the arm driver code"))[0]
    part = quoted(ask("What is WATCHDOG_TIMEOUT?"))[0]
    assert "WATCHDOG_TIMEOUT = 250" in part and "move_joint_0" not in part


def test_code_that_shows_how_beats_an_exercise_that_asks_for_it(tiny_book):
    reply = reader(tiny_book)("How do I create a gripper listener?")
    assert sections(reply)[0] == "Example" and LISTENER in quoted(reply)[0]


def test_steps_that_fill_several_passages_are_quoted_to_the_last(tiny_book):
    answer = quoted(reader(tiny_book)("How do I oil the arm?"))[0]
    assert re.findall(r"^(\d+)\. ", answer, re.MULTILINE) == [str(n) for n in range(1, 25)]


def test_a_setting_moves_the_threshold(tiny_book):
    reply = reader(tiny_book)("How do I bake sourdough?")
    assert reply["answered"]
    assert reply["confidence_score"] < 0.3
