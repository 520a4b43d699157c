"""Column names that say what a column is, other than a measurement."""

import re
import unicodedata
from collections.abc import Sequence

LABEL_NAMES = (
    r"(true |class )?(labels?|class(es)?)( id| name)?|(ground )?truth",
    r"target|species|variety",
    r"category|group|cluster( id| label| \d+)?",
)
GROUPING = 2
"""The rank of names that part the rows, but do not say that the parts are true."""
ID_NAMES = r"(\w+ )*(id|uid|uuid|guid)( number| no| nr| num)?|id \w+"
INDEX_NAMES = r"index|idx|row|name|unnamed: \d+"
ID_HINTS = r"\w*id\b.*|id\w*|.*(\b(no|nr|num|number|key|code|serial|index|ref)\b|[#№]).*"
DATE_NAMES = r"(\w+ )?(date|datetime|timestamp)"
AXIS_NAMES = r"[xyz]|lat(itude)?|lo?ng?|longitude|easting|northing"
UNUSED = "unused"


def normalised(text: str) -> str:
    """The one form of text that looks the same, whether `é` was saved as one character or two."""
    return unicodedata.normalize("NFC", text)


def _words(name: str) -> str:
    """`CustomerID` and `customer_id` are both `customer id`, and `IDNumber` is `id number`."""
    return re.sub(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name).strip().lower()


def label_rank(name: str) -> int | None:
    """How surely the name is that of the true classes: 0 is surest, and None is not at all."""
    return next((rank for rank, names in enumerate(LABEL_NAMES) if re.fullmatch(names, _words(name))), None)


def is_truth_name(name: str) -> bool:
    return label_rank(name) not in (None, GROUPING)


def is_unused_name(name: str) -> bool:
    return bool(re.fullmatch(rf"{UNUSED} \d+", _words(name)))


def is_id_name(name: str) -> bool:
    return bool(re.fullmatch(ID_NAMES, _words(name)))


def is_index_name(name: str) -> bool:
    """These hold ids only if the values differ: `row` may also be a coordinate."""
    return bool(re.fullmatch(INDEX_NAMES, _words(name)))


def hints_at_ids(name: str) -> bool:
    """True of `customerid` and `Case No.`, but also of `paid` and `number of visits`."""
    return bool(re.fullmatch(ID_HINTS, _words(name)))


def is_date_name(name: str) -> bool:
    return bool(re.fullmatch(DATE_NAMES, _words(name)))


def is_axis_name(name: str) -> bool:
    return bool(re.fullmatch(AXIS_NAMES, _words(name)))


def name_coordinates(names: Sequence[str]) -> bool:
    """Whether these are like `x, y`, `lat, lon` or `pc1, pc2`, or are up to three columns with no name."""
    if not any(names):
        return len(names) <= 3
    stems = {re.sub(r"[\d ]+$", "", _words(name)) for name in names}
    return len(stems) == 1 or all(map(is_axis_name, names))
