"""The tutor's and the widget's words in each language."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest

from bookside.languages import detect, say, translation
from bookside.languages.phrases import translated

ROOT = Path(__file__).parents[4]
DECLINE = "I couldn't find that in this book."


def phrases_in(source):
    """The phrases that a module passes to `say` or `notice`: written there, or in its constants."""
    tree = ast.parse(source)
    constants = {
        ast.unparse(getattr(node, "target", None) or node.targets[0]): node.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign)
    }

    def resolve(node):
        match node:
            case ast.Constant(str(phrase)):
                return {phrase}
            case ast.Name(name) if name in constants:
                return resolve(constants[name])
            case ast.Subscript(table):
                return resolve(table)
            case ast.Call(ast.Attribute(table, "get"), [_, default]):
                return resolve(table) | resolve(default)
            case ast.IfExp(_, one, other):
                return resolve(one) | resolve(other)
            case ast.Dict(_, items) | ast.Tuple(items) | ast.List(items):
                return set().union(*map(resolve, items))
        raise ValueError(f"say({ast.unparse(node)}, …): pass a literal or the module's constant")

    found = set()
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("say") | ast.Attribute(_, "say"), [phrase, _]):
                found |= resolve(phrase) if ast.unparse(phrase) != "phrase" else set()
            case ast.Call(ast.Attribute(_, "notice"), [phrase]):
                found |= resolve(phrase)
    return found


@pytest.fixture(scope="module")
def said():
    paths = [path for top in ("libs", "services", "cli") for path in (ROOT / top).rglob("*.py")]
    sources = [path.read_text(encoding="utf-8") for path in paths]
    return {
        phrase
        for source in sources
        if re.search(r"(say|notice)\(", source)
        for phrase in phrases_in(source)
    }


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def test_phrases_are_found_in_the_source():
    source = 'A = "a"\nB: dict = {1: "b"}\nsay(A if x else B[k], code)\nsay("c", code, n=1)'
    assert phrases_in(source) == {"a", "b", "c"}
    with pytest.raises(ValueError, match="literal"):
        phrases_in('say(f"{n} pages", code)')


@pytest.mark.parametrize("code", sorted(translated() - {"en"}))
def test_a_file_has_every_phrase_and_word_with_the_same_fields(code, said):
    words, english = translation(code), translation("en").widget
    assert said - words.tutor.keys() == set()
    assert words.tutor.keys() == translation("de").tutor.keys()
    assert words.widget.keys() == english.keys()
    pairs = [*words.tutor.items(), *((english[key], text) for key, text in words.widget.items())]
    assert [text for original, text in pairs if fields(original) != fields(text) or not text] == []
    assert detect(" ".join(text for _, text in pairs), "en") == code
    assert words.direction == ("rtl" if code in ("ar", "ur") else "ltr")


@pytest.mark.parametrize("code", ["", "en-GB", "sw", "../rules"])
def test_a_language_with_no_file_gets_english(code):
    assert (say(DECLINE, code), translation(code).code) == (DECLINE, "en")


def test_a_region_gets_its_languages_words_and_fields_stay_text():
    assert say(DECLINE, "de_AT") == "Dazu habe ich in diesem Buch nichts gefunden."
    assert say("On {page}.", "de", page="{x}") == "On {x}."
