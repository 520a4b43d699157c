"""Write a plan instruction by instruction, and keep track of what is known at its end."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from psystem.engine.compiler.goals import KindKey
from psystem.engine.compiler.plan import (
    Constant,
    Instruction,
    Label,
    Operand,
    Operation,
    Plan,
    Register,
    literal,
)
from psystem.engine.compiler.shape import Shape
from psystem.engine.kernel.layout import Kind
from psystem.engine.kernel.match.searching import rule_constant
from psystem.engine.kernel.tissue.arithmetic import copy
from psystem.errors import Span
from psystem.model.terms import Value, format_value

if TYPE_CHECKING:
    from psystem.engine.compiler.catalogue import Catalogue

DOUBLE, WORD = struct.Struct("d"), struct.Struct("q")


def word_of(number: float) -> int:
    return WORD.unpack(DOUBLE.pack(number + 0.0))[0]


def number(value: float) -> Constant:
    return Constant(int, word_of(value), repr(float(value)), is_literal=True)


class WideVariable(NamedTuple):
    storage: Constant
    indices: int
    first: Operand | None
    """Its first index, if the others follow without gaps."""


@dataclass
class Scope:
    variables: dict[str, Operand] = field(default_factory=dict)
    wide: dict[str, WideVariable] = field(default_factory=dict)
    cells: dict[int, Operand] = field(default_factory=dict)
    """By side."""
    computed: dict[object, Operand] = field(default_factory=dict)
    turns: dict[Operand, tuple[Operand, Operand]] = field(default_factory=dict)
    """For a loop's index: its first value, and the turn."""

    def copy(self) -> Scope:
        return replace(self, **{name: dict(part) for name, part in vars(self).items()})


class Writer:
    def __init__(self, catalogue: Catalogue, shape: Shape, title: str) -> None:
        self.catalogue, self.shape, self.names, self.rule = catalogue, shape, shape.names, shape.rule
        self.scope, self.done = Scope(), Label("done")
        self._plan = Plan(title)
        self.place(Label("start"))

    def place(self, label: Label) -> None:
        self._block = self._plan.blocks[label] = []

    def finish(self) -> Plan:
        self.place(self.done)
        self._plan.drop_unused()
        return self._plan

    def register(self, kind: type = int, name: str = "") -> Register:
        self._plan.registers += 1
        return Register(kind, self._plan.registers - 1, name)

    def call(
        self,
        operation: Operation,
        *operands: Operand | int,
        otherwise: Label | None = None,
        into: Register | None = None,
    ) -> Register:
        result = into or self.register(operation.__annotations__["return"] or int)
        given = tuple([literal(int(one)) if isinstance(one, int) else one for one in operands])
        self._block.append(Instruction(operation, given, result, otherwise))
        return result

    def assign(self, register: Register, value: Operand | int) -> Register:
        return self.call(copy, value, into=register)

    def require(self, value: Operand, otherwise: Label) -> None:
        """Go on if it is not 0."""
        self._block.append(Instruction(copy, (value,), None, otherwise))

    def jump(self, label: Label) -> None:
        self.require(literal(0), label)

    def once(
        self, operation: Operation, *operands: Operand | int, site: Span | bool | None = False
    ) -> Operand:
        """A call that gives the same for the same operands. With a `site`, that is its last operand."""
        key = operation, operands
        if key not in self.scope.computed:
            last = [] if site is False else [self.site(site if isinstance(site, Span) else None)]
            self.scope.computed[key] = self.call(operation, *operands, *last)
        return self.scope.computed[key]

    @contextmanager
    def branch(self) -> Iterator[None]:
        """For code that is not always run: what it binds and computes is forgotten after it."""
        outer, self.scope = self.scope, self.scope.copy()
        yield
        self.scope = outer

    def site(self, span: Span | None) -> Constant:
        """A number for a place that can fail, or that needs a buffer of its own."""
        self.catalogue.spans.append(None if self.shape.is_shared else span)
        return Constant(int, len(self.catalogue.spans) - 1, "here")

    def constant(self, value: Value, is_literal: bool = False) -> Constant:
        if isinstance(value, tuple):
            return Constant(int, self.catalogue.store_vector(self.shape, value), format_value(value))
        return number(value)._replace(is_literal=is_literal)

    def kind(self, key: KindKey) -> Operand:
        if not self.shape.is_shared:
            return Constant(Kind, self.catalogue.kinds.addresses[key], key[1])
        if key not in self.scope.computed:
            self.scope.computed[key] = self.call(
                rule_constant, self.shape.places[key], into=self.register(Kind)
            )
        return self.scope.computed[key]
