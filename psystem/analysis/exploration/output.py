"""Reads the output, and the answer, of a tissue."""

from collections.abc import Hashable
from functools import cache

from psystem.language.evaluation.evaluator import Evaluator
from psystem.model.model import Model, ObjectSet
from psystem.model.terms import Multiset
from psystem.reference.tissue import Contents, Tissue
from psystem.run.results import Result, answer_in, result_of


class Output:
    def __init__(self, model: Model) -> None:
        self._model, self._answer, evaluator = model, model.answer or ObjectSet(), Evaluator(model.params)
        self._is_output = cache(lambda label: evaluator.match(model.output, label) is not None)

    def result(self, tissue: Tissue) -> Result:
        return result_of(self._model, ((cell.label, cell.objects) for cell in self._cells(tissue)))

    def answer(self, tissue: Tissue) -> Multiset:
        return answer_in(self._answer, (cell.objects for cell in self._cells(tissue)))

    def answer_in_cell(self, cell: Contents) -> Hashable:
        return frozenset(
            answer_in(self._answer, [cell.objects] if self._is_output(cell.label) else []).items()
        )

    def _cells(self, tissue: Tissue) -> list[Contents]:
        return [cell for cell in tissue.cells.values() if self._is_output(cell.label)]
