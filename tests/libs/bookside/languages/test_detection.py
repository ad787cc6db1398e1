"""Telling a text's language."""

import pytest

from bookside.languages import detect


@pytest.mark.parametrize(
    ("text", "fallback", "expected"),
    [
        *[(text, "de", "de") for text in ("Hallo", "Danke!", "Paket installieren", "apt-get")],
        *[(text, "de-AT", "de-AT") for text in ("ros2 topic echo", "Was ist apt?", "", "?", "42")],
        *[(text, "en", "en") for text in ("hi", "why tho", "lidar", "PID controller", "Sonar?")],
        ("電池是什麼？", "zh-Hant", "zh-Hant"),
        ("Gazebo", "ja", "ja"),
        ("apt-get install", "hi", "hi"),
        ("What is a package?", "de", "en"),
        ("Danke!", "en", "de"),
        ("Hola", "en", "es"),
        ("¿Qué es ROS 2?", "en", "es"),
        ("Merci", "en", "fr"),
        ("Obrigado", "en", "pt"),
        ("Привет", "en", "ru"),
        ("什么是 Gazebo", "en", "zh"),
        ("ありがとう", "en", "ja"),
        ("नमस्ते", "en", "hi"),
        ("مرحبا", "en", "ar"),
        ("شکریہ", "en", "ur"),
        ("Câte puncte a cedat apărarea echipei?", "en", "ro"),
        ("Che cos'è\nun nodo?\ud800", "en", "it"),
    ],
)
def test_a_message_is_in_the_expected_language_unless_it_shows_another(text, fallback, expected):
    assert detect(text, fallback) == expected
