"""A table of 64-bit words as one compressed block of bytes, column by column."""

import struct

import numpy as np
import zstandard
from numpy.typing import NDArray

from psystem.engine.records import Words
from psystem.errors import LimitError

MAX_WORDS = 2**20
"""In one block, which bounds what a block can unpack to."""

SHAPE = struct.Struct("<II")  # rows, columns
COLUMN = struct.Struct("<BBq")  # coding, bytes for each row, the first value
RAW, INTEGERS, WHOLE_NUMBERS = range(3)
SMALLEST_NUMBER = 1 << 52  # words below this are 0 or subnormal as floats
MAX_BYTES = SHAPE.size + MAX_WORDS * (8 + COLUMN.size)


class Damage(Exception):
    """Stored bytes that break the format. The reader turns it into a TraceError that names the file."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Damage(otherwise)


def compress(plain: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(plain)


def unpacked_size(packed: bytes) -> int:
    """A frame must declare it, and Zstandard gives no more, so it is known before anything is allocated."""
    try:
        size = zstandard.frame_content_size(packed)
    except zstandard.ZstdError:
        size = -1
    require(size >= 0, "a block does not declare its size")
    return size


def decompress(packed: bytes, most: int) -> bytes:
    require(unpacked_size(packed) <= most, "a block is larger than the format allows")
    try:
        return zstandard.ZstdDecompressor().decompress(packed)
    except zstandard.ZstdError as error:
        raise Damage(f"a block does not unpack ({error})") from None


def pack(columns: Words) -> bytes:
    """`columns[i]` is the table's column i."""
    width, rows = columns.shape
    if columns.size > MAX_WORDS:
        raise LimitError(f"A trace cannot hold a term or a vector of {width:,} values.")
    return compress(b"".join([SHAPE.pack(rows, width), *map(pack_column, columns)]))


def pack_column(words: Words) -> bytes:
    coding, values = INTEGERS, words
    low, high = int(words.min()), int(words.max())
    if high - low >= 2**32:
        with np.errstate(invalid="ignore"):
            values = words.view(np.float64).astype(np.int64)
        if np.array_equal(values.astype(np.float64).view(np.int64), words):
            coding = WHOLE_NUMBERS
        elif max(high, -low) < SMALLEST_NUMBER:
            values = words
        else:  # left whole, so that zstandard finds a value that comes again
            return COLUMN.pack(RAW, 8, 0) + words.astype("<i8").tobytes()
    if low == high:
        return COLUMN.pack(coding, 0, low)
    planes = byte_planes(values[1:] - values[:-1])
    return COLUMN.pack(coding, len(planes), values[0]) + planes.tobytes()


def byte_planes(differences: Words) -> NDArray[np.uint8]:
    """The values with their sign in the lowest bit (zigzag), as a row for each byte that is needed."""
    zigzag = ((differences << 1) ^ (differences >> 63)).view(np.uint64).astype("<u8", copy=False)
    size = (int(zigzag.max(initial=0)).bit_length() + 7) // 8
    return zigzag.view(np.uint8).reshape(-1, 8).T[:size]


def unpack(packed: bytes, room: Words | None = None) -> Words:
    """The columns that `pack` was given: in `room`, of MAX_WORDS, if there is one to use again."""
    plain = decompress(packed, MAX_BYTES)
    try:
        rows, width = SHAPE.unpack_from(plain)
        require(0 < rows * width <= MAX_WORDS, "a block has an impossible shape")
        words = np.empty(rows * width, np.int64) if room is None else room[: rows * width]
        columns, at = words.reshape(width, rows), SHAPE.size
        for column in columns:
            at = unpack_column(plain, at, column)
    except (struct.error, ValueError):
        raise Damage("a block is shorter than it says") from None
    return columns


def unpack_column(plain: bytes, at: int, column: Words) -> int:
    """Fill the column, and return where the next one starts."""
    coding, size, first = COLUMN.unpack_from(plain, at)
    require(coding <= WHOLE_NUMBERS and size <= 8, "a column has an unknown coding")
    at += COLUMN.size
    if coding == RAW:
        column[:] = np.frombuffer(plain, "<i8", len(column), at)
        return at + column.nbytes
    planes = np.frombuffer(plain, np.uint8, size * (len(column) - 1), at).reshape(size, len(column) - 1)
    if size == 0:
        column[:] = first
    else:
        # The narrowest type that holds the differences makes undoing the zigzag several times faster.
        narrow = 1 << (size - 1).bit_length()
        zigzag = planes[0].astype(f"u{narrow}")
        for place in range(1, size):
            zigzag |= planes[place].astype(zigzag.dtype) << 8 * place
        column[0], column[1:] = first, ((zigzag >> 1) ^ -(zigzag & 1)).view(f"i{narrow}")
        np.cumsum(column, out=column)
    if coding == WHOLE_NUMBERS:
        column[:] = column.astype(np.float64).view(np.int64)
    return at + planes.size
