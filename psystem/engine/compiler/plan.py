"""A plan: blocks of instructions, each a call of one of the kernel's operations.

An instruction may name a label to go to if its result is 0. That is the only kind of branch, so a search that
backtracks is a chain of "else" labels. Blocks fall through, and the last one returns.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from psystem.engine.kernel.tissue.arithmetic import copy
from psystem.engine.native.assembly import takes_lane

Operation = Callable[..., Any]
PURE = {
    "copy",
    "field",
    "label_field",
    "member_field",
    "first_problem",
    "poison",
    "field_bound",
    "instance_variable",
    "anchor_bag",
    "offered_so_far",
}


@dataclass(eq=False, slots=True)
class Register:
    type: type
    number: int
    name: str = ""

    def __str__(self) -> str:
        return f"%{self.name or self.number}"


class Constant(NamedTuple):
    type: type
    word: int
    text: str
    is_literal: bool = False
    """It is the same in every run of the rule, so machine code may have it built in."""

    def __str__(self) -> str:
        return self.text


Operand = Register | Constant


def literal(word: int, kind: type = int) -> Constant:
    return Constant(kind, word, str(word), is_literal=True)


@dataclass(eq=False, slots=True)
class Label:
    name: str


class Instruction(NamedTuple):
    operation: Operation
    operands: tuple[Operand, ...]
    result: Register | None
    otherwise: Label | None

    def text(self, is_result_used: bool, target: str | None) -> str:
        operands = ", ".join(map(str, self.operands))
        text = operands if self.operation is copy else f"{self.operation.__name__}({operands})"
        if self.result and is_result_used:
            text = f"{self.result}: {self.result.type.__name__} = {text}"
        if target is None:
            return text
        return f"go to {target}" if text == "0" else f"{text}, else {target}"


@dataclass
class Plan:
    title: str
    blocks: dict[Label, list[Instruction]] = field(default_factory=dict)
    registers: int = 0

    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks.values() for instruction in block)

    def problems(self) -> Iterator[str]:
        """Operands of the wrong type, registers that nothing sets, and labels that stand nowhere."""
        written = {instruction.result for instruction in self.instructions()}
        for operation, operands, _, otherwise in self.instructions():
            wanted = list(operation.__annotations__.values())[takes_lane(operation) : -1]
            given = [int if operand.type is bool else operand.type for operand in operands]
            if given != wanted and operation is not copy:
                names = [", ".join(kind.__name__ for kind in kinds) for kinds in (wanted, given)]
                yield f"{operation.__name__} takes ({names[0]}), but gets ({names[1]})"
            if otherwise and otherwise not in self.blocks:
                yield f"there is no block {otherwise.name}"
            yield from (
                f"nothing sets {one}" for one in operands if type(one) is Register and one not in written
            )

    def drop_unused(self) -> None:
        """The instructions that only give a result which nothing reads."""
        used = {operand for instruction in self.instructions() for operand in instruction.operands}
        for block in self.blocks.values():
            block[:] = [
                one
                for one in block
                if one.result in used or one.otherwise or one.operation.__name__ not in PURE
            ]

    def __str__(self) -> str:
        targets = {instruction.otherwise for instruction in self.instructions()}
        used = {operand for instruction in self.instructions() for operand in instruction.operands}
        names: dict[Label | None, str] = {}
        for label in filter(targets.__contains__, self.blocks):
            taken = sum(other is not None and other.name == label.name for other in names)
            names[label] = f"{label.name} {taken + 1}" if taken else label.name
        lines = [f"{self.title}:"]
        for label, block in self.blocks.items():
            lines += [f"  {names[label]}:"] if label in targets else []
            lines += [f"    {one.text(one.result in used, names.get(one.otherwise))}" for one in block]
        return "\n".join(lines)
