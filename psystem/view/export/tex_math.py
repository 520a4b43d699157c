"""Syntax nodes in the notation of papers, for LaTeX's math mode."""

import re
from collections.abc import Iterable
from functools import cache

from psystem.language.notation import expression_parser as grammar
from psystem.language.notation.expression_parser import ANONYMOUS, PRECEDENCE
from psystem.language.notation.printer import format_expression
from psystem.model.syntax import (
    PHASE_COSTS,
    Binary,
    Call,
    Conditional,
    Count,
    Counted,
    Each,
    Expression,
    Index,
    Name,
    Number,
    Pattern,
    Range,
    Reduction,
    Terms,
    Text,
    Unary,
    Vector,
)
from psystem.model.terms import ENVIRONMENT, format_value
from psystem.model.tree import slot_of
from psystem.view.export.tex_text import GREEK, greek, tex_text

COMMA = r",\allowbreak "
MOST_LISTED = 500
"""TeX holds a whole paragraph in memory."""
LONGEST_SUBSCRIPT = 50
OPERATORS = {"==": "=", "!=": r"\ne", "<=": r"\le", ">=": r"\ge", "and": r"\land", "or": r"\lor"}
OPERATORS |= {"%": r"\bmod", "*": r"\cdot"}
FENCES = {"abs": "vert", "norm": "Vert", "floor": "floor", "ceil": "ceil"}
FUNCTIONS = {"log": r"\ln", "log2": r"\log_2", "exp": r"\exp", "min": r"\min", "max": r"\max", "sum": r"\sum"}
GREEK_WORDS = {command[1:]: command for command in map(greek, GREEK)}
SINGLE_LETTERS = re.compile(r"[0-9]*[A-Za-z]*")


@cache
def name(text: str) -> str:
    """One group, so that any script may follow."""
    stem = text.rstrip("'")
    if stem != text:
        return f"{{{name(stem)}{text[len(stem) :]}}}"
    if text.isascii() and (text.isdigit() or (len(text) == 1 and text.isalpha())):
        return text
    if text in GREEK_WORDS or (len(text) == 1 and text in GREEK):
        return f"{{{GREEK_WORDS.get(text) or greek(text)}}}"
    return (
        f"\\mathit{{{text}}}"
        if text.isascii() and text.isalnum()
        else f"\\text{{\\itshape {tex_text(text)}}}"
    )


def joined(parts: Iterable[str], separator: str = COMMA) -> str:
    parts = list(parts)
    if len(parts) > MOST_LISTED:
        parts[MOST_LISTED:] = [f"\\ldots\\text{{ ({len(parts) - MOST_LISTED} more)}}"]
    return separator.join(parts)


def expression(node: Expression, lowest: int = grammar.CONDITIONAL) -> str:
    text, level = _with_level(node)
    return text if level >= lowest else f"({text})"


def _with_level(node: Expression) -> tuple[str, int]:
    match node:
        case Number(value):
            digits, _, exponent = (str(value) if isinstance(value, int) else format_value(value)).partition(
                "e"
            )
            if exponent:
                return f"{digits} \\cdot 10^{{{int(exponent)}}}".removeprefix(r"1 \cdot "), grammar.SUM
            return digits.replace("inf", r"\infty "), grammar.SIGN if value < 0 else grammar.ATOM
        case Unary("not", operand):
            return f"\\neg {expression(operand, grammar.ATOM)}", grammar.NOT
        case Unary(_, operand):
            return f"-{expression(operand, grammar.POWER)}", grammar.SUM
        case Binary("**", base, exponent):
            return f"{{{expression(base, grammar.ATOM)}}}^{{{expression(exponent)}}}", grammar.POWER
        case Binary("//", left, right):
            return _atom(Call("floor", (Binary("/", left, right),))), grammar.ATOM
        case Binary():
            return _binary(node)
        case Conditional(condition, then, otherwise):
            first, test = expression(then, grammar.OR), expression(condition, grammar.OR)
            words = [f"\\text{{ {word} }}\\allowbreak " for word in ("if", "else")]
            return first + words[0] + test + words[1] + expression(otherwise), grammar.CONDITIONAL
        case Reduction("vector", body, over):
            return f"({expression(body)})_{{{_limits(over)}}}", grammar.POWER
        case Reduction(function, body, over):
            return (
                f"{FUNCTIONS[function]}_{{{_limits(over)}}} {expression(body, grammar.PRODUCT)}",
                grammar.SUM,
            )
    return _atom(node), grammar.ATOM


def _binary(node: Binary) -> tuple[str, int]:
    level = PRECEDENCE[node.operator]
    # On paper, a/bc and a mod bc are read otherwise than in a rule file.
    chains = level != grammar.COMPARISON and not (
        isinstance(node.left, Binary) and node.left.operator in ("/", "%")
    )
    left = expression(node.left, level if chains or level == grammar.SUM else level + 1)
    right = expression(node.right, level + 1)
    if node.operator == "*" and SINGLE_LETTERS.fullmatch(left) and re.fullmatch(r"[A-Za-z]", right):
        return left + right, level
    text = f"{left} {OPERATORS.get(node.operator, node.operator)} {right}"
    return text, grammar.COMPARISON if node.operator == "%" else level


def _atom(node: Expression) -> str:
    match node:
        case Text(value):
            return f"\\text{{``{tex_text(value)}''}}"
        case Name(text) if not ANONYMOUS.fullmatch(text):
            return name(text)
        case Vector(items):
            return f"({joined(map(expression, items))})"
        case Index():
            base, indices = slot_of(node)
            return f"{{{expression(base, grammar.ATOM)}}}_{{{','.join(map(expression, indices))}}}"
        case Call("sqrt", (argument,)):
            return f"\\sqrt{{{expression(argument)}}}"
        case Call(cost, (Text(phase),)) if cost in PHASE_COSTS:
            return f"{name(cost)}(\\text{{{tex_text(phase)}}})"
        case Count(objects, where):
            place = label(where) if where else r"i_{\mathit{out}}"
            return (
                f"\\lvert w_{{{place}}} \\rvert_{{{term(objects)}}}" if objects else f"\\#[\\,]_{{{place}}}"
            )
        case Call(function, arguments):
            listed = joined(map(expression, arguments))
            if function in FENCES:
                return f"\\l{FENCES[function]} {listed} \\r{FENCES[function]} "
            return FUNCTIONS.get(function, f"\\operatorname{{{function}}}") + f"({listed})"
    return r"\ast "


def _range(item: Range) -> str:
    low, high = (expression(end, grammar.COMPARISON + 1) for end in (item.low, item.high))
    condition = f",\\, {expression(item.condition)}" if item.condition else ""
    return f"{low} \\le {name(item.index)} \\le {high}{condition}"


def _limits(items: Iterable[Range]) -> str:
    return ",\\, ".join(map(_range, items))


def ranges(items: Iterable[Range]) -> str:
    return joined(map(_range, items), COMMA + r"\; ")


def term(pattern: Pattern) -> str:
    """Fields are subscripts, unless they are too long for one, which cannot be broken across lines."""
    fields = [expression(field, grammar.OR) for field in pattern.fields]
    if sum(len(format_expression(field)) for field in pattern.fields) > LONGEST_SUBSCRIPT:
        return f"{name(pattern.name)}({joined(fields)})"
    return f"{name(pattern.name)}_{{{','.join(fields)}}}" if fields else name(pattern.name)


def label(pattern: Pattern) -> str:
    """The environment is 0. A label that P-Lingua computes has no name."""
    if not pattern.name:
        return expression(pattern.fields[0])
    return "0" if pattern.name == ENVIRONMENT.name else term(pattern)


def item(entry: Counted | Each) -> str:
    if isinstance(entry, Each):
        return f"\\{{{joined(map(item, entry.terms))} : {ranges(entry.ranges)}\\}}"
    return term(entry.pattern) + (f"^{{{expression(entry.count)}}}" if entry.count else "")


def multiset(terms: Terms) -> str:
    return joined(map(item, terms), r"\;\allowbreak ") or r"\lambda "


def object_set(terms: Terms) -> str:
    single = joined(item(entry) for entry in terms if isinstance(entry, Counted))
    parts = [f"\\{{{single}\\}}"] * bool(single) + [item(entry) for entry in terms if isinstance(entry, Each)]
    return joined(parts, r" \cup ") or r"\emptyset "
