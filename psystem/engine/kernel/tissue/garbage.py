"""Free the vectors that no object holds. It is done after so many new ones that they pay for it."""

from psystem.engine.kernel.layout import Cell, Engine, Lane
from psystem.engine.kernel.support.buffers import length_of
from psystem.engine.kernel.tissue.bags import first_row, next_row
from psystem.engine.kernel.tissue.cells import bag_in_slot
from psystem.engine.kernel.tissue.places import row_words
from psystem.engine.kernel.tissue.vectors import free_unmarked_vectors, is_vector, vector_at
from psystem.engine.native.machine import compiled
from psystem.engine.native.pointers import Buffer, each

LEAST_ALLOWANCE = 1 << 16  # words


@compiled
def _mark_cell(lane: Lane, cell: Cell, mark: int) -> None:
    for slot in range(cell.slot_mask + 1):
        bag = bag_in_slot(cell, slot)
        if not bag:
            continue
        row = first_row(lane, bag, 0, bag.kind.arity)
        while row:
            for position in range(row_words(bag, bag.kind.arity) - 1):
                if is_vector(row.stored[position]):
                    vector = vector_at(row.stored[position])
                    vector.mark = max(vector.mark, mark)
            row = next_row(lane, bag, row, 0, bag.kind.arity)


@compiled
def collect_vectors(lane: Lane, engine: Engine) -> None:
    for slab in each(Buffer, engine.cell_slabs):
        for offset in range(0, length_of(slab), engine.cell_words):
            if Cell(slab.start + offset).label:
                _mark_cell(lane, Cell(slab.start + offset), engine.clock)
    kept = free_unmarked_vectors(lane, engine.clock)
    engine.new_vectors, engine.vector_allowance = 0, kept + 2 * (engine.rows + engine.cells) + LEAST_ALLOWANCE
