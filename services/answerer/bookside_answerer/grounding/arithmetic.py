"""Sums that a model works out itself, which no passage can back but anyone can check."""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import regex

from bookside.languages import language
from bookside_answerer.grounding.claims import figure
from bookside_answerer.grounding.lexicon import lexicon

SIGNS = {
    **dict.fromkeys(["×", "·", "\\times", "\\cdot", " x "], "*"),
    **dict.fromkeys(["÷", "\\div"], "/"),
    **dict.fromkeys(["≈", "\\approx"], "="),
    "−": "-",
    "²": "^2",
    "%": "/100",
}
FRACTION = regex.compile(r"\\frac\{([^{}]*)\}\{([^{}]*)\}")
NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
SIDE = r"[(-]*+\d[\d., ()*/^+-]{0,120}"
# One that starts after a sign is the tail of a formula: x * 2 + 3 = 7.
EQUATION = regex.compile(rf"(?<![\w.]|[*/^+-][ (]*)(?:{SIDE}= *+)+-?(?:{NUMBER.pattern})")
OPERATORS: dict[type[ast.AST], Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


@dataclass(frozen=True)
class Working:
    right: bool
    operands: frozenset[str]
    results: frozenset[str]
    rest: str
    """The sentence without its sums."""


def working(sentence: str, code: str) -> Working | None:
    """The sums in a sentence; None if it has none."""
    if len(NUMBER.findall(sentence)) < 2:
        return None
    text = _in_signs(sentence, code)
    right, operands, results = True, set[str](), set[str]()

    def check(equation: regex.Match[str]) -> str:
        nonlocal right
        try:
            sides = [NUMBER.sub(lambda n: _plain(n[0], code), s) for s in equation[0].split("=")]
            values = [
                _value(ast.parse(s.strip().replace("^", "**"), mode="eval").body) for s in sides
            ]
        except (SyntaxError, ValueError, ArithmeticError):
            return equation[0]
        if len(given := NUMBER.findall(sides[0])) < 2:
            return equation[0]  # "12 = 1200" is a change of unit, or no sum at all.
        # A result may be rounded to the digits that it shows.
        slack = 0.501 * 10 ** -len(sides[-1].partition(".")[2])
        right &= all(abs(value - values[-1]) <= slack for value in values)
        operands.update(figure(float(number)) for number in given)
        results.add(figure(values[-1]))
        return " "

    rest = EQUATION.sub(check, text)
    return Working(right, frozenset(operands), frozenset(results), rest) if results else None


def _in_signs(text: str, code: str) -> str:
    """With ASCII's signs for the operators, and no units."""
    words = lexicon(code)
    text = regex.sub(r"\\text\{([^{}]*)\}|\*\*|[`$]|\\[(),]", r"\1", text)
    text = FRACTION.sub(r"(\1)/(\2)", text)
    unit = "|".join(filter(str.isalpha, words.units))
    text = regex.sub(rf"(?i)(?<=\d) *(?:{unit})(?:(?:/| per )(?:{unit}))?\b²?", "", text)
    for sign, plain in SIGNS.items():
        text = text.replace(sign, plain)
    for phrase, sign in words.operators.items():
        text = regex.sub(rf"(?<=[\d)]) {phrase}\b(?: about\b)?(?= [-(]*\d| is\b)", sign, text)
    return text


def _plain(number: str, code: str) -> str:
    (value,) = language(code).numbers(number)
    return f"{value:f}"


def _value(node: ast.AST) -> float:
    match node:
        case ast.Constant(value=int() | float() as value):
            return float(value)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_value(left), _value(right))
    raise ValueError("not arithmetic")
