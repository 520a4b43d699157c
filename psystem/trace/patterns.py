"""Match the patterns of `--cell` and `--object` against tables of terms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from psystem.engine.records import Role, Sort, Vectors, Words, decode_rows
from psystem.model.model import Param
from psystem.model.terms import Term


class TermPattern:
    """A pattern as in a rule, except that a bare name also stands for that name with any fields."""

    def __init__(self, text: str, params: Mapping[str, Param], role: Role) -> None:
        from psystem.language.evaluation.evaluator import Evaluator
        from psystem.language.notation.parser import parse_label, parse_pattern
        from psystem.model.syntax import Wildcard
        from psystem.model.tree import names_in

        self._pattern = parse_label(text) if role == "label" else parse_pattern(text)
        self._evaluator = Evaluator(params)
        self.text, self.name, self.role = text, self._pattern.name, role
        self._numbers: dict[int, float] = {}
        """The fields that must be a given number, which is quick to test."""
        self._others: list[int] = []
        for place, field in enumerate(self._pattern.fields):
            if isinstance(field, Wildcard):
                continue
            if names_in(field) <= set(params) and isinstance(value := self._evaluator.field(field), float):
                self._numbers[place] = value
            else:
                self._others.append(place)

    def fits(self, sort: Sort) -> bool:
        return (sort.role, sort.name) == (self.role, self.name) and len(self._pattern.fields) in (
            0,
            sort.arity,
        )

    def matches(self, fields: Words, vectors: Vectors) -> Any:
        """For each row of a table whose sort fits."""
        found = np.ones(len(fields), bool)
        for place, number in self._numbers.items():
            found &= fields[:, place].view(np.float64) == number
        if self._others and found.any():
            rest = replace(self._pattern, fields=tuple(self._pattern.fields[place] for place in self._others))
            distinct, rows = np.unique(fields[found][:, self._others], axis=0, return_inverse=True)
            terms = (Term(self.name, values) for values in decode_rows(distinct, vectors))
            found[found] = np.array([self._evaluator.match(rest, term) is not None for term in terms])[
                rows.ravel()
            ]
        return found


def matching(
    patterns: Sequence[TermPattern], tables: Mapping[Sort, Words], first_field: int, vectors: Vectors
) -> Any:
    """For each row of each table in turn, whether one of the patterns matches it."""
    found, start = np.zeros(sum(map(len, tables.values())), bool), 0
    for sort, table in tables.items():
        for pattern in patterns:
            if pattern.fits(sort):
                found[start : start + len(table)] |= pattern.matches(table[:, first_field:], vectors)
        start += len(table)
    return found
