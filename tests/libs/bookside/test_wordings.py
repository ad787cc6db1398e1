import pytest

from bookside.wordings import without_punctuation


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("What's a “PID loop”, exactly?", "whats a pid  loop exactly"),
        ("Lab 2: real-time control. How?", "lab 2: real time control how"),
        ("¿Qué es `lidar` ?", "que\u0301 es lidar"),
        ("你好，什么是激光雷达？", "你好 什么是激光雷达"),
    ],
)
def test_a_sentences_punctuation_is_set_aside(one, other):
    assert without_punctuation(one) == without_punctuation(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C++", "C"),
        ("C#", "C"),
        ("a != b", "a = b"),
        ("a*b", "a/b"),
        ("a-b", "a b"),
        ("-5", "5"),
        ("1.5", "15"),
        ("1,5", "1 5"),
        ("n!", "n"),
        ("10!", "10"),
        ("f'(x)", "f(x)"),
        ("x²", "x2"),
        ('"5" + 5', "5 + 5"),
        ('print("x")', "print(x)"),
        ("[]", "()"),
    ],
)
def test_punctuation_that_is_asked_about_counts(one, other):
    assert without_punctuation(f"What is {one} for?") != without_punctuation(
        f"What is {other} for?"
    )
