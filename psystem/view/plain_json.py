"""A configuration for JSON, straight from its tables: several times faster than by way of `Term`s."""

from dataclasses import replace
from typing import Any

import numpy as np

from psystem.engine.records import Snapshot, Vectors, Words, decode_rows
from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.terms import format_value
from psystem.trace.reader import afford_plain


def snapshot_to_dict(snapshot: Snapshot) -> dict[str, Any]:
    """Equal to `snapshot.configuration().to_dict()`."""
    afford_plain(snapshot)
    frame = {sort: table for sort, table in snapshot.tables.items() if sort.role != "object"}
    result = replace(snapshot, tables=frame).configuration().to_dict()
    contents = {ENVIRONMENT_ID: result["environment"]}
    contents |= {cell["id"]: cell["objects"] for cell in result["cells"]}
    for sort in sorted(snapshot.tables.keys() - frame.keys()):
        table = snapshot.tables[sort]
        table = table[np.lexsort([*table.T[:1:-1].view(np.float64), table[:, 0]])]
        fields = zip(*(_written(column, snapshot.vectors) for column in table.T[2:]), strict=True)
        terms = [f"{sort.name}({', '.join(row)})" for row in fields] or [sort.name] * len(table)
        for owner, count, term in zip(*table.T[:2].tolist(), terms, strict=True):
            contents[owner][term] = count
    return result


def _written(column: Words, vectors: Vectors) -> list[str]:
    """Each distinct value is formatted once."""
    distinct, places = np.unique(column, return_inverse=True)
    texts = list(map(format_value, decode_rows(distinct[None], vectors)[0]))
    return [texts[place] for place in places.tolist()]
