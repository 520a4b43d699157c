"""JSON and columns of numbers as one compressed text, which assets/unpack.js reads."""

import base64
import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psystem.engine.records import VECTOR_TAG, Vectors, Words
from psystem.model.terms import format_value
from psystem.trace.blocks import byte_planes
from psystem.view.page.counted_rows import magnitude

EXACT_IN_JAVASCRIPT = 2.0**50  # 2**53, less the bits that a difference and its sign may add
LAGS = (0, 1, 2)
SAMPLE = 30_000
SHORT = 100  # rows, too few for the lag to matter


class Packer:
    """Each method gives the JSON that stands for a column."""

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._columns: list[Words] = []
        self._field_columns: list[int] = []

    def integers(self, values: Any) -> dict[str, int]:
        self._columns.append(np.asarray(values, np.int64))
        return {"$column": len(self._columns) - 1}

    def counts(self, counts: NDArray[Any]) -> dict[str, Any]:
        """Counts too large for the browser's numbers are read as BigInt."""
        if magnitude(counts) < EXACT_IN_JAVASCRIPT:
            return self.integers(counts)
        return {"$digits": [str(count) for count in counts.tolist()]}

    def fields(self, words: Words) -> list[dict[str, int]]:
        """A column for each field. Small whole numbers stand for themselves, and -1, -2... for the others."""
        self._field_columns += range(len(self._columns), len(self._columns) + words.shape[1])
        return [self.integers(column) for column in words.T]

    def text(self, content: dict[str, Any]) -> str:
        """Base64 of a length, and deflated: JSON, a line feed, the fields' numbers, the columns."""
        words = self._number_fields()
        planes = [_smallest_planes(column) for column in self._columns]
        head = {
            "content": content,
            "numbers": len(words),
            "vectors": {
                index: format_value(self._vectors[int(words[index]) - VECTOR_TAG])
                for index in np.flatnonzero(words >= VECTOR_TAG).tolist()
            },
            "columns": [(*plane.shape, lag) for lag, plane in planes],
        }
        parts = [json.dumps(head, allow_nan=False).encode(), b"\n", words.astype("<i8").tobytes()]
        parts += [plane.tobytes() for _, plane in planes]
        plain = b"".join(parts)
        return base64.b64encode(len(plain).to_bytes(4, "little") + zlib.compress(plain, wbits=-15)).decode()

    def _number_fields(self) -> Words:
        """Put codes in place of field words, and give the words that the negative codes stand for.

        They are numbered as they first occur, so that the codes in a column are often consecutive.
        """
        others, masks = [np.empty(0, np.int64)], []
        for index in self._field_columns:
            words = np.ascontiguousarray(self._columns[index])
            numbers = words.view(np.float64)
            whole = (numbers >= 0) & (numbers < 2**31) & (numbers == np.floor(numbers))
            self._columns[index] = np.where(whole, numbers, 0).astype(np.int64)
            others.append(words[~whole])
            masks.append(~whole)
        distinct, first, found = np.unique(np.concatenate(others), return_index=True, return_inverse=True)
        order = np.argsort(first)
        codes = np.split(-1 - np.argsort(order)[found], np.cumsum([len(words) for words in others]))
        for index, mask, column in zip(self._field_columns, masks, codes[1:-1], strict=True):
            self._columns[index][mask] = column
        return distinct[order]


def _smallest_planes(column: Words) -> tuple[int, NDArray[np.uint8]]:
    if len(column) < SHORT:
        return 0, _planes(column, 0)
    sample = column[max(0, len(column) // 2 - SAMPLE) :][:SAMPLE]
    lag = min(LAGS, key=lambda lag: len(zlib.compress(_planes(sample, lag).tobytes(), 1)))
    return lag, _planes(column, lag)


def _planes(column: Words, lag: int) -> NDArray[np.uint8]:
    """Of each value less the one `lag` rows before."""
    differences = column.copy()
    if lag:
        differences[lag:] -= column[:-lag]
    return byte_planes(differences).copy()
