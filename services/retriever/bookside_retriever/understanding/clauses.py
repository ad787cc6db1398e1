"""A message as its clauses, apart from the code and output that were pasted into it."""

from dataclasses import dataclass

import regex

from bookside.languages import Language

# A longer message is judged by its questions, its start and its end.
MAX_CLAUSES, MAX_CLAUSE_CHARACTERS = 8, 400
# A line of code or log has less than this share of its characters in plain words.
PROSE_SHARE = 0.55
_FENCED = regex.compile(r"(?s)```\w*(.*?)(?:```|\Z)")
_PLAIN_WORD = regex.compile(r"[\"'“‘(¿¡]?(?:[\p{L}\p{M}'’-]+|\d{1,4})[\"'”’)]?[\p{Term}]*")
# Students end sentences with no capital after, which a splitter for books would not trust.
_SENTENCE_END = regex.compile(r"(?<=\w[?!]+|\w\w\w\.+|[。！？।؟])\s+")
_COMMA = regex.compile(r"(?<=[,;،])\s+|(?<=[，；])|\s[-–—]\s")


@dataclass(frozen=True)
class Clause:
    text: str
    sentence: int
    """The number of its sentence in the message."""


def _is_pasted(line: str) -> bool:
    words = line.split()
    plain = sum(len(word) for word in words if _PLAIN_WORD.fullmatch(word))
    is_plain = plain >= PROSE_SHARE * sum(map(len, words))
    return not (is_plain or regex.search(r"\p{Han}|\p{Hiragana}|\p{Thai}", line))


def is_question(text: str) -> bool:
    return text.endswith(("?", "？", "؟"))


def split(message: str, language: Language) -> tuple[list[Clause], list[str]]:
    """The reader's own clauses, and the pasted lines. There is always at least one clause."""
    pasted = [line for code in _FENCED.findall(message) for line in code.splitlines()]
    sentences: list[str] = []
    for line in _FENCED.sub("\n", message).splitlines():
        for part in _SENTENCE_END.split(" ".join(line.split())):
            for sentence in language.sentences(part):
                # "What does ?? do?" and "explain os.path.join" are not pasted.
                is_own = is_question(sentence) or not _is_pasted(sentence)
                (sentences if is_own else pasted).append(sentence)
    pasted = [" ".join(line.split()) for line in pasted if line.strip()]
    if not sentences:
        # Of a traceback, the last line says most.
        sentences = [" ".join(pasted)[-MAX_CLAUSE_CHARACTERS:] or message.strip()]
    clauses = [
        Clause(part[-MAX_CLAUSE_CHARACTERS:], number)
        for number, sentence in enumerate(sentences)
        for part in _COMMA.split(sentence)
        if part
    ] or [Clause(sentences[0], 0)]

    def priority(at: int) -> tuple[bool, int]:
        return not is_question(clauses[at].text), min(at, len(clauses) - 1 - at)

    return [
        clauses[at] for at in sorted(sorted(range(len(clauses)), key=priority)[:MAX_CLAUSES])
    ], pasted
