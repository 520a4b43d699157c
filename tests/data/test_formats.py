import gzip
import io
import random
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest

from psystem.data import formats
from psystem.data.reader import read_dataset
from psystem.errors import DataError, LimitError, PSystemError

VALUES = [[1.5, -2.25], [3.0, 1400.5], [5.125, 6.0]]
CLEAN = "x,y\n1.5,-2.25\n3,1400.5\n5.125,6\n"
BODY = CLEAN.partition("\n")[2]
ARFF = """% a comment
@RELATION r
@attribute 'petal length' REAL
@attribute note string
@attribute y numeric
@attribute class {1,2}
@DATA
1.5,'a, b',-2.25,1
% another
3,c,1400.5,2

5.125,d,6,2
"""

SPELLINGS = {
    "clean": CLEAN,
    "no header": BODY,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "BOM and no header": "\ufeff" + BODY,
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "uneven tabs": "1.5\t\t-2.25\n3\t1400.5\n5.125\t\t\t6\n",
    "uneven tabs under names with spaces": "the x\tthe y\n1.5\t\t-2.25\n3\t1400.5\n5.125\t6\n",
    "tabs and spaces": "1.5 -2.25\t\n3 1400.5\t\n5.125 6\t\n",
    "one line with a tab": "1.5 -2.25\n3\t1400.5\n5.125 6\n",
    "aligned": "    x       y\n  1.5   -2.25 \n    3  1400.5\n5.125       6\n",
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and no header": BODY.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'x,y\n"1,5","-2,25"\n3,"1400,5"\n"5,125",6\n',
    "thousands commas": CLEAN.replace("1400.5", '"1,400.5"'),
    "thousands points": "x;y\n1,5;-2,25\n3;1.400,5\n5,125;6\n",
    "typographic minus": CLEAN.replace("-", "−"),
    "title": "My points, as of 2020\n\n" + CLEAN,
    "padded title": "Points,\n,\n" + CLEAN,
    "title and no header": "Points\n" + BODY,
    "title over spaces": "Points of the 3 kinds\n" + CLEAN.replace(",", " "),
    "export details": "Source:,lab\nRows:,3\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "units": CLEAN.replace("y\n", "y\n(cm),(cm)\n"),
    "empty rows": CLEAN.replace("\n3", "\n\n,\n  \n3") + ",\n,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "comments": "# made today\n" + CLEAN.replace("\n3", "\n# next, more\n3") + "#end\n",
    "numpy header": "# x y\n" + BODY.replace(",", " "),
    "pandas index": ",x,y\n0,1.5,-2.25\n1,3,1400.5\n2,5.125,6\n",
    "pandas index and numbered columns": ",0,1\n0,1.5,-2.25\n1,3,1400.5\n2,5.125,6\n",
    "R row names": '"x" "y"\n"1" 1.5 -2.25\n"2" 3 1400.5\n"3" 5.125 6\n',
    "names over years": "name,2019,2021\na,1.5,-2.25\nb,3,1400.5\nc,5.125,6\n",
    "title over names": 'Points,,\nwho,x,y\nZoë 1,1.5,-2.25\n"b;\nc",3,1400.5\n1_2,5.125,6\n',
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_numbers(read, text):
    assert read(text).values.tolist() == VALUES


@pytest.mark.parametrize("text", ["0\n.5\n20\n", "x\n0\n0.5\n20", "x\n0\n0,5\n20\n", "Title\nx\n0\n.5\n20\n"])
def test_one_column(read, text):
    assert read(text).values.tolist() == [[0], [0.5], [20]]


def test_numbered_columns_are_a_header_only_above_fractions(read):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)))
    assert read(frame.to_csv(index=False)).values.shape == (12, 3)
    assert read("0,1\n" + "2,3\n" * 12).values.shape == (13, 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("a,b\nc,d\n", "no column of numbers"),
        (CLEAN.replace("1400.5", "about 7"), r"row 2 \(line 3\), column y: 'about 7' is not a number"),
        (BODY.replace("-2.25", "oops"), r"row 1 \(line 1\), column 2: 'oops'"),
        (CLEAN.replace("1400.5", "1_400"), "'1_400' is not a number"),
        ("x,y\n1,45%\n2,50%\n", "'45%' is not a number"),
        ("x,y\n1,$4.50\n2,$5\n", "is not a number"),
        (CLEAN.replace("3,1400.5", "3"), r"row 2 \(line 3\) has 1 value"),
        ("7\n" + BODY, r"line 1\) has 1 value"),
        (CLEAN.replace("1400.5", "1,400.5"), r"line 3\) has 3 values"),
        ("x\ty\n1,234\t2\n5,678\t3\n", "could be 1234 or 1.234"),
        ("x\n1,5\n2,25\n3,5\n", "two numbers, or one with a decimal comma"),
        ("who,x\na,1\nb,2\nTotal,3\n", "line 4 is a row of 'Total'"),
        ('x,who\n1,a\n2,b\n3,"c\n4,d\n', "quotation mark"),
        ('x\ty\twho\n1\t2\t"big\n3\t4\tb\n5\t7\t"c\n8\t1\td\n', "one cell of the lines 2 to 4"),
        ('x,size,y\n1,"5,2\n3,6",4\n8,a,1\n', "one cell of the lines 2 to 3"),
        ('x,y\n1.234,"1,5"\n3.456,"2,5"\n', "could be 1.234 or 1234"),
        ("x,é\n1,2\n".encode("latin-1"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_faulty_or_ambiguous_text_is_refused_by_its_cause(read, text, words):
    with pytest.raises(DataError, match=words):
        read(text)


def test_arff(read):
    dataset = read(ARFF, "data.ARFF")
    assert (dataset.values.tolist(), dataset.columns) == (VALUES, ("petal length", "y"))
    assert dataset.labels.tolist() == ["1", "2", "2"]
    with pytest.raises(DataError, match=r"row 2 \(line 10\), column y"):
        read(ARFF.replace("1400.5", "?"), "data.arff")


def test_gzip_and_npy(read):
    buffer = io.BytesIO()
    np.save(buffer, np.array(VALUES, np.float32))
    assert read(buffer.getvalue(), "data.npy").values.tolist() == VALUES
    assert read(gzip.compress(buffer.getvalue()), "data.npy.gz").values.tolist() == VALUES
    assert read(gzip.compress(CLEAN.encode()), "data.csv.gz").values.tolist() == VALUES


def test_pickled_arrays_are_not_loaded(read):
    buffer = io.BytesIO()
    np.save(buffer, np.array([{}, {}]))
    with pytest.raises(DataError, match="not a NumPy array of numbers"):
        read(buffer.getvalue(), "data.npy")


def test_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("points")
    for row in [["Points"], [], [None, "x", "y"], *([None, *row] for row in VALUES)]:
        sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    dataset = read_dataset(tmp_path / "data.xlsx")
    assert (dataset.values.tolist(), dataset.columns) == (VALUES, ("x", "y"))
    assert "sheet 'points'" in dataset.describe()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "lookup" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path / "data.xlsx")
    return path / "data.xlsx"


def test_typed_cells_stay_typed(tmp_path):
    path = workbook(tmp_path, data=[["x", "note", "y"], [1.234, "1,5", 2], [3.456, "2,5", "4,25"]])
    dataset = read_dataset(path)
    assert dataset.values.tolist() == [[1.234, 2], [3.456, 4.25]]
    assert "note (stored as text)" in dataset.describe()
    assert read_dataset(path, columns="x,note").values.tolist() == [[1.234, 1.5], [3.456, 2.5]]


def test_a_hidden_sheet_is_passed_over_and_two_sheets_are_asked_about(tmp_path):
    assert read_dataset(workbook(tmp_path, lookup=[[9, 9]], data=VALUES)).values.tolist() == VALUES
    path = workbook(tmp_path, About=[["Version", 2]], Data=VALUES)
    with pytest.raises(DataError, match=r"(?s)2 sheets.*--sheet.*'About' or 'Data'"):
        read_dataset(path)
    assert read_dataset(path, sheet="data").values.tolist() == VALUES
    assert read_dataset(path, sheet=2).values.tolist() == VALUES
    with pytest.raises(DataError, match="no sheet 'other'"):
        read_dataset(path, sheet="other")


def test_arff_with_comments_weights_and_escapes(read):
    head = (
        "@relation r\n@attribute 'a\\'s' numeric\n@attribute b real\n@attribute class {x,y}\n@data % rows\n"
    )
    dataset = read(head + "1,2,x % first\n3,4,'x',{5}\n7 9 \"5% y\"\n", "data.arff")
    assert (dataset.columns, dataset.values.tolist()) == (("a's", "b"), [[1, 2], [3, 4], [7, 9]])
    assert dataset.labels.tolist() == ["x", "x", "5% y"]
    assert "weight of 1 row" in dataset.describe()
    with pytest.raises(DataError, match="line 6: a quotation mark is left open"):
        read(head + "1,2,'x\n3,4,y\n", "data.arff")


def test_no_row_disappears_unreported(read):
    dataset = read("tag,x\n# 0,1\nn 1,2\n# a remark\n\n# 5,3\n")
    assert dataset.values.tolist() == [[1], [2], [3]]
    assert dataset.notes == ("skipped line 4 (comments)", "skipped line 5 (empty)")
    assert read("x,y\n1,2\n# 3,4\n5,6\n").notes == ("skipped line 3 (comments)",)


def test_a_header_of_numbers_is_recognised_or_asked_about(read):
    body = "".join(f"{900 - row},{row * 7},{row * 31 % 50}\n" for row in range(12))
    assert read("2019,2020,2022\n" + body).columns == ("2019", "2020", "2022")
    assert read("land,2021,2020\nA,5,7\nB,6,3\n").columns == ("2021", "2020")
    assert len(read("1990,1995\n1980,2001\n1971,1972\n").values) == 3
    with pytest.raises(DataError, match=r"(?s)could name the columns.*--header yes"):
        read("1,2,3\n" + body)
    options = {"labels": "none", "ignore": "none"}
    assert [len(read("1,2,3\n" + body, header=says, **options).values) for says in (True, False)] == [12, 13]


def test_a_comment_in_another_encoding_is_named_in_a_formula(read):
    with pytest.raises(DataError, match="not UTF-8 text, from line 2") as caught:
        read("c a\nc by Jos\xe9\np cnf 1 1\n1 0\n".encode("latin-1"), "f.cnf")
    assert "CSV" not in str(caught.value)


@pytest.mark.parametrize("name", ["data.xlsx", "data.npy", "data.gz", "data.arff", "data.cnf", "data.xls"])
def test_a_file_of_another_kind_is_named(read, name):
    with pytest.raises(DataError, match=name):
        read(CLEAN, name)


def test_a_file_too_large_for_memory_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(formats, "available_memory", lambda: 10**6)
    with pytest.raises(LimitError, match="too much to read"):
        read(gzip.compress(b"1,2\n" * 2_000_000, 1), "data.gz")


def test_dimacs(read):
    text = "c a comment\r\np cnf 3  4\r\n1 -3 0\n2 -2\n 2 0 0\nc more\n-1 -1 0\n%\n0\n"
    expected = [[1, 0, -1], [0, 2, 0], [0, 0, 0], [-1, 0, 0]]
    assert read(text, "f.cnf").values.tolist() == read(text, "f.txt").values.tolist() == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("p cnf 2 1\n1 3 0\n", "line 2: '3' is not a literal"),
        ("p cnf 2 2\n1 2 0\n", "declares 2 clauses, but has 1"),
        ("p cnf 1000000 1000000\n", "entries"),
    ],
)
def test_faulty_dimacs(read, text, words):
    with pytest.raises(DataError, match=words):
        read(text, "f.cnf")


def test_damaged_files_raise_only_our_errors(read):
    rng = random.Random(0)
    samples = [(text, "d.csv") for text in SPELLINGS.values()]
    samples += [(ARFF, "d.arff"), ("p cnf 2 2\n1 -2 0\n2 0\n", "d.cnf")] * 5
    readable = 0
    for _ in range(1500):
        text, name = rng.choice(samples)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice([*"\n\t,;\"'# .-e0?\0²ı", ""]) + text[at + rng.choice([0, 1, 9]) :]
        with suppress(PSystemError):
            assert np.isfinite(read(text, name).values).all()
            readable += 1
    assert readable > 100


DOWNLOADS = {
    "3-spiral.arff": "spiral",
    "Aggregation.txt": "aggregation",
    "Compound.txt": "compound",
    "D31.txt": "d31",
    "R15.arff": "r15",
    "breast-cancer-wisconsin.data": "breast_cancer",
    "column_2C.dat": "vertebral",
    "data_banknote_authentication.txt": "banknotes",
    "jain.arff": "jain",
    "r15.data.gz": "r15",
    "seeds_dataset.txt": "seeds",
}


@pytest.mark.parametrize(("name", "clean"), DOWNLOADS.items())
def test_downloads_equal_their_clean_copies(datasets, name, clean):
    folder = datasets / "as-downloaded"
    labels = folder / "r15.labels0.gz" if name.endswith(".gz") else "last"
    dataset = read_dataset(folder / name, labels, [1] if "cancer" in name else [], "drop")
    expected = pd.read_csv(datasets / "paper" / f"{clean}.csv", dtype={"label": str}).dropna()
    np.testing.assert_allclose(dataset.values, expected.drop(columns="label"), rtol=1e-12)
    assert dataset.labels.tolist() == expected["label"].tolist()
