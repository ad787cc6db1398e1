"""The answer of a quiz component, which its props give as a flag, an index, a letter or text."""

from collections import defaultdict
from collections.abc import Callable

from bookside_book.document.tree import names
from bookside_book.formats.javascript import Value

CHOICES = names("options choices answers alternatives")
ANSWER_KEYS = names("answer correct correctanswer correctindex answerindex correctoption")
_IS_CORRECT = ("correct", "isCorrect", "is_correct")
_TEXTS = ("text", "label", "answer", "content", "option", "value")
_REMARKS = ("feedback", "explanation", "rationale")


class AnswerIndexes:
    """Whether a component counts its options from 0 or from 1, if the book's own data proves it.

    An answer of 0 proves the one, and an answer that equals the number of options the other.
    """

    def __init__(self, survey: Callable[[str], None] = lambda component: None) -> None:
        """`survey` parses every page that uses a component, so that all its answers are seen."""
        self._survey = survey
        self._firsts: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._surveyed: set[str] = set()
        self._is_surveying = False

    def option(self, component: str, prop: str, answer: int, options: list[Value]) -> Value:
        firsts, count = self._firsts[component, prop], len(options)
        # Among options that are numbers, it may be the option itself.
        if str(answer) not in map(str, options):
            firsts.update(first for first in (0, 1) if not 0 <= answer - (1 - first) < count)
        if component not in self._surveyed and not self._is_surveying:
            self._surveyed.add(component)
            self._is_surveying = True
            self._survey(component)
            self._is_surveying = False
        at = answer - min(firsts) if len(firsts) == 1 else -1
        return options[at] if 0 <= at < count else None


def with_answer_spelled_out(
    fields: dict[str, Value], component: str, indexes: AnswerIndexes
) -> dict[str, Value]:
    """The options as bare text, and after them the answer as an option's text, or not at all."""
    name = next((k for k, v in fields.items() if k in CHOICES and isinstance(v, list)), "")
    if not isinstance(given := fields.get(name), list):
        return fields
    options = list(map(_text_of, given))
    keys = [key for key in fields if key.lower().replace("_", "") in ANSWER_KEYS]
    flagged = [
        o for o in given if isinstance(o, dict) and any(o.get(k) is True for k in _IS_CORRECT)
    ]
    answers = list(map(_text_of, flagged))
    for key in keys:
        answer = fields[key]
        by_id = [
            o for o in given if isinstance(o, dict) and answer in (o.get("id"), o.get("value"))
        ]
        if isinstance(answer, str) and answer.isdecimal() and answer not in options:
            answer = int(answer[:9])
        if by_id:
            answers += map(_text_of, by_id)
        elif isinstance(answer, int) and not isinstance(answer, bool):
            answers.append(indexes.option(component, key, answer, options))
        elif not (isinstance(answer, list) and all(isinstance(n, int) for n in answer)):
            answers.append(str(answer) if isinstance(answer, bool) else answer)
    answers = [answer for answer in answers if answer is not None]
    remarks = [o[key] for o in given if isinstance(o, dict) for key in _REMARKS if o.get(key)]
    later = {key: fields[key] for key in fields if key in _REMARKS}
    kept = {key: value for key, value in fields.items() if key not in (*keys, *later, name)}
    kept |= {name: options, "answer": answers[0] if len(answers) == 1 else answers}
    return kept | ({"feedback": remarks} if remarks else {}) | later


def _text_of(option: Value) -> Value:
    if not isinstance(option, dict):
        return str(option) if isinstance(option, bool) else option
    shown = {key: value for key, value in option.items() if key not in _REMARKS}
    return next((option[key] for key in _TEXTS if option.get(key) is not None), shown)
