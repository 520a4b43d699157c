"""What lies in each cell, and which cells are alike with all that lies in them. Trees may be deep."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping

TOP = 0


def children_of(cells: Collection[int], parents: Mapping[int, int]) -> dict[int, list[int]]:
    """Under TOP are those whose parent is not among the cells."""
    children: dict[int, list[int]] = {}
    for cell in cells:
        children.setdefault(parents[cell] if parents.get(cell) in cells else TOP, []).append(cell)
    return children


class CellTree:
    """`own_kind` tells cells apart, leaving aside what lies in them."""

    def __init__(
        self, cells: Collection[int], parents: Mapping[int, int], own_kind: Callable[[int], Hashable]
    ) -> None:
        self.children, self._own_kind = children_of(cells, parents), own_kind
        self._kinds: dict[int, int] = {}
        self._numbers: dict[Hashable, int] = {}

    def kind(self, top: int) -> int:
        """A number that two cells share just if they are of one kind, and so is all that lies in them."""
        for cell in reversed([top, *self.inside([top])]) if top not in self._kinds else ():
            inner = sorted(self._kinds[child] for child in self.children.get(cell, ()))
            self._kinds[cell] = self._numbers.setdefault((self._own_kind(cell), *inner), len(self._numbers))
        return self._kinds[top]

    def inside(self, cells: Iterable[int]) -> list[int]:
        """The cells that lie in these, at any depth. Each comes after its parent."""
        found = [child for cell in cells for child in self.children.get(cell, ())]
        for cell in found:
            found += self.children.get(cell, ())
        return found
