"""Expressions and ranges, parsed by precedence climbing."""

import math
import re

from psystem.errors import ModelError
from psystem.language.notation.tokens import END, Cursor, Snippet, Token
from psystem.model.syntax import (
    PHASE_COSTS,
    Binary,
    Call,
    Conditional,
    Expression,
    Index,
    Name,
    Number,
    Range,
    Reduction,
    Text,
    Unary,
    Vector,
    Wildcard,
)
from psystem.model.terms import LARGEST_NUMBER_HINT
from psystem.model.tree import MAX_DEPTH

CONDITIONAL, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(10)
PRECEDENCE = {
    "or": OR,
    "and": AND,
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), COMPARISON),
    **dict.fromkeys(("+", "-"), SUM),
    **dict.fromkeys(("*", "/", "//", "%"), PRODUCT),
    "**": POWER,
}
KEYWORDS = frozenset({"and", "or", "not", "if", "else", "for", "in", "inf"})
REDUCTIONS = ("sum", "min", "max")
ANONYMOUS = re.compile(r"_[0-9]+")
"""The names that the loader gives to each `_`."""

RANGE_FORM = "Write a range as i in 1..n, and several as i in 1..n, j in 1..i if j != 3."
TOO_DEEP = f"this expression is nested more than {MAX_DEPTH} deep"
FLATTEN = "The limit is fixed. Use fewer brackets, or write a long sum as sum(EXPR for j in 1..n)."


class ExpressionParser(Cursor):
    def __init__(self, snippet: Snippet) -> None:
        super().__init__(snippet)
        self.depth = 0
        self.chains = 0

    def expression(self, lowest: int = CONDITIONAL) -> Expression:
        """An expression whose operators bind at least as tightly as `lowest`."""
        first, depth = self.token, self.depth
        self._descend()
        left = self._operand(lowest)
        while (level := PRECEDENCE.get(self.token.text, -1)) >= lowest:
            self._descend()
            if level == COMPARISON:
                left = self._comparison(left, first)
            else:
                operator = self.advance().text
                right = self.expression(SIGN if level == POWER else level + 1)
                left = Binary(operator, left, right, span=self.span_from(first))
        if lowest == CONDITIONAL and self.accept("if"):
            condition = self.expression(OR)
            self.expect("else", "Write a choice as x if condition else y.")
            left = Conditional(condition, left, self.expression(), span=self.span_from(first))
        self.depth = depth
        return left

    def ranges(self) -> tuple[Range, ...]:
        found = [self._range()]
        while self.accept(",") or self.accept("for"):
            if len(found) == MAX_DEPTH:
                raise self._too_deep()
            found.append(self._range())
        return tuple(found)

    def items(self, closer: str, *items: Expression) -> tuple[Expression, ...]:
        """Expressions between commas, up to a closing bracket; `items` have been read already."""
        found = list(items) or [self.expression()]
        while self.accept(","):
            found.append(self.expression())
        if not self.accept(closer):
            unclosed = self.token.kind in (END, "->", ")", "]")
            hint = "Close the bracket." if unclosed else "Put an operator or a comma between two values."
            raise self.unexpected(f'"{closer}"', hint)
        return tuple(found)

    def number(self) -> Number:
        token = self.advance()
        if math.isinf(value := float(token.text)):
            raise self.error("this number is too large", token, f"{LARGEST_NUMBER_HINT} Infinity is inf.")
        exact = int(token.text.lstrip("0") or 0) if token.text.isdigit() else value
        return Number(exact, span=self.span_from(token))

    def name(self) -> Name:
        token = self.token
        if token.kind != "name" or token.text in KEYWORDS or token.text == "_":
            raise self.unexpected("a name", "A name starts with a letter, and is not a word like if or in.")
        self.advance()
        if ANONYMOUS.fullmatch(token.text):
            raise self.error(f"the name {token.text} is reserved", token, "Start it with a letter.")
        return Name(token.text, span=self.span_from(token))

    def _too_deep(self) -> ModelError:
        return self.error(TOO_DEEP, self.token, FLATTEN)

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self._too_deep()

    def _comparison(self, left: Expression, first: Token) -> Expression:
        chain: Expression | None = None
        while PRECEDENCE.get(self.token.text) == COMPARISON:
            operator, chains, middle = self.advance().text, self.chains, self.token
            right = self.expression(SUM)
            link = Binary(operator, left, right, span=self.span_from(first))
            chain = link if chain is None else Binary("and", chain, link, span=link.span)
            if PRECEDENCE.get(self.token.text) == COMPARISON:
                if self.chains > chains:  # the middle is written out twice, so nesting would double it
                    raise self.error("a chain of comparisons is inside another", middle, "Join them by and.")
                self._descend()
                self.chains += 1
            left = right
        return chain or left

    def _operand(self, lowest: int) -> Expression:
        first = self.token
        if lowest <= NOT and self.accept("not"):
            return Unary("not", self.expression(NOT), span=self.span_from(first))
        if self.accept("-"):
            return Unary("-", self.expression(SIGN), span=self.span_from(first))
        if self.accept("+"):
            return self.expression(SIGN)
        return self._indexed(self._atom(), first)

    def _indexed(self, operand: Expression, first: Token) -> Expression:
        while self.accept("["):
            self._descend()
            index = self.expression()
            self.expect("]", "Give each index its own brackets, as in data[i][j].")
            operand = Index(operand, index, span=self.span_from(first))
        return operand

    def _atom(self) -> Expression:
        first = self.token
        if first.kind == "number":
            return self.number()
        if first.kind == "name" and first.text not in KEYWORDS and first.text != "_":
            name = self.name()
            return self._call(first) if self.accept("(") else name
        if self.accept("("):
            inner, *others = self.items(")")
            if others:
                raise self.error("round brackets hold one value", first, "Write a vector as [1, 2].")
            return inner
        if self.accept("["):
            return self._vector(first)
        if self.accept("inf"):
            return Number(math.inf, span=self.span_from(first))
        if self.accept("_"):
            return Wildcard(span=self.span_from(first))
        if first.kind == "text":
            return Text(self.advance().text[1:-1], span=self.span_from(first))
        raise self.unexpected("a value", "A value is a number, a name, a vector or an expression of them.")

    def _vector(self, first: Token) -> Expression:
        item = self.expression()
        if not self.accept("for"):
            return Vector(self.items("]", item), span=self.span_from(first))
        ranges = self.ranges()
        self.expect("]", RANGE_FORM)
        return Reduction("vector", item, ranges, span=self.span_from(first))

    def _call(self, function: Token) -> Expression:
        if function.text in PHASE_COSTS:
            return Call(function.text, (self._phase(function.text),), span=self.span_from(function))
        if self.accept(")"):
            return Call(function.text, (), span=self.span_from(function))
        self._descend()
        argument = self.expression()
        if not self.accept("for"):
            return Call(function.text, self.items(")", argument), span=self.span_from(function))
        if function.text not in REDUCTIONS:
            hint = "Only sum, min and max do. For a vector, write [EXPR for j in 1..n]."
            raise self.error(f"{function.text} takes no range", function, hint)
        ranges = self.ranges()
        self.expect(")", RANGE_FORM)
        return Reduction(function.text, argument, ranges, span=self.span_from(function))

    def _phase(self, cost: str) -> Text:
        """A phase is any words, so all up to the closing bracket is its name."""
        first, opened = self.token, self.position
        while self.token.kind not in (")", END):
            last = self.advance()
        if self.position == opened:
            raise self.unexpected("a phase", f"Write {cost}(PHASE), or {cost} alone for the total.")
        quoted = first is last and first.kind == "text"
        words = first.text[1:-1] if quoted else self.snippet.text[first.start : last.end]
        phase = Text(words, span=self.span_from(first))
        self.expect(")", "Close the bracket.")
        return phase

    def _range(self) -> Range:
        first = self.token
        if first.kind != "name":
            raise self.unexpected("the name of an index", RANGE_FORM)
        index = "_" if self.accept("_") else self.name().name
        self.expect("in", RANGE_FORM)
        low = self.expression(OR)
        self.expect("..", RANGE_FORM)
        high = self.expression(OR)
        condition = self.expression(OR) if self.accept("if") else None
        return Range(index, low, high, condition, span=self.span_from(first))
