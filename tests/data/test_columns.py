import numpy as np
import pandas as pd
import pytest

from psystem.data.reader import read_dataset
from psystem.errors import DataError

CLASSES = "0.5,1.5,1\n0.7,1.1,1\n5.5,6.5,2\n5.1,6.2,2\n"
IDS = "101,0.5,1.5\n102,0.7,1.1\n107,5.5,6.5\n120,5.1,6.2\n"
GAPS = "x,y,label\n1,2,a\n3,?,a\n\n5,10,b\n7,3,b\n"


@pytest.mark.parametrize(
    ("header", "columns", "labelled"),
    [
        ("x,y,label", ("x", "y"), True),
        ("x,y, Class ", ("x", "y"), True),
        ("x,y,true_label", ("x", "y"), True),
        ("x,y,z", ("x", "y", "z"), False),
        ("source,weight,target", ("source", "weight", "target"), False),
    ],
)
def test_names_decide_what_is_a_label(read, header, columns, labelled):
    dataset = read(f"{header}\n{CLASSES}")
    assert (dataset.columns, dataset.labels is not None) == (columns, labelled)


def test_text_and_ids_are_left_out_and_said_to_be(read):
    dataset = read("ID,who,x,class\n1,a,0.5,u\n2,b,0.7,u\n3,c,5,v\n4,d,6,v\n")
    assert dataset.describe() == "4 rows; using column x; left out ID (ids), who (text), class (labels)"
    assert dataset.labels.tolist() == ["u", "u", "v", "v"]


def test_a_headerless_class_column_must_be_settled(read):
    with pytest.raises(DataError, match=r"(?s)last column \(3\).*--labels last.*--labels none"):
        read(CLASSES)
    assert read(CLASSES, labels="last").labels.tolist() == ["1", "1", "2", "2"]
    assert read(CLASSES, labels="none").columns == ("1", "2", "3")
    assert read(CLASSES, ignore=["last"]).columns == ("1", "2")


def test_a_headerless_id_column_must_be_settled(read):
    with pytest.raises(DataError, match=r"(?s)first column \(1\).*--ignore 1.*--ignore none"):
        read(IDS)
    assert read(IDS, ignore=["1"]).columns == ("2", "3")
    assert read(IDS, ignore=["none"]).columns == ("1", "2", "3")


def test_whole_number_coordinates_and_two_columns_raise_no_doubt(read):
    assert read("664,550,13\n665,557,27\n597,575,90\n618,551,45\n").values.shape == (4, 3)
    assert read("1,1\n2,1\n3,2\n4,2\n").values.shape == (4, 2)


def test_options_name_columns(read):
    text = "a,b,c,d\n1,2,3,4\n5,6,7,8\n"
    assert read(text, labels="B", ignore=["a,4"]).columns == ("c",)
    with pytest.raises(DataError, match=r"(?s)no column 'e'.*a, b, c, d"):
        read(text, ignore=["e"])
    with pytest.raises(DataError, match=r"(?s)no column 'e'.*--labels"):
        read(text, labels="e")


@pytest.mark.parametrize("text", ["u\nu\nv\nv\n", "kind\nu\nu\nv\nv\n", "id,label\n1,u\n2,u\n3,v\n4,v\n"])
def test_labels_from_a_file_follow_the_rows_kept(read, tmp_path, text):
    (tmp_path / "labels.txt").write_text(text)
    dataset = read(GAPS, labels=str(tmp_path / "labels.txt"), missing="drop")
    assert (dataset.labels.tolist(), dataset.columns) == (["u", "v", "v"], ("x", "y"))


def test_a_label_file_of_another_length(read, tmp_path):
    (tmp_path / "labels.txt").write_text("1\n2\n")
    with pytest.raises(DataError, match=r"2 labels, but .* 4 rows"):
        read(GAPS, labels=tmp_path / "labels.txt")


@pytest.mark.parametrize("gap", ["", "?", "NA", "NaN", "inf", "-Infinity", "1e999"])
def test_a_gap_is_named_by_row_and_column(read, gap):
    with pytest.raises(DataError, match=r"(?s)row 2 \(line 3\), column y.*--missing drop"):
        read(GAPS.replace("?", gap))


@pytest.mark.parametrize(
    "text", ["?,?\n1,2\n3,4\n", "who,x\na,\nb,1\nc,2\n", "1.5\t\t3\n4\t5\t6.5\n7\t8\t9\n"]
)
def test_a_gap_in_the_first_row_is_not_a_title(read, text):
    with pytest.raises(DataError, match=r"row 1 .* missing"):
        read(text)


def test_gaps_are_dropped_or_filled(read):
    dropped = read(GAPS, missing="drop")
    assert (dropped.kept.tolist(), dropped.labels.tolist()) == ([0, 2, 3], ["a", "b", "b"])
    assert read(GAPS, missing="median").values[:, 1].tolist() == [2, 3, 10, 3]


def test_scaling():
    data = np.array([[1, 7, -1e308], [2, 7, 0], [5, 7, 1e308]])
    assert read_dataset(data, scale="min-max").values.tolist() == [[0, 0, 0], [0.25, 0, 0.5], [1, 0, 1]]
    scored = read_dataset(data, scale="zscore").values
    np.testing.assert_allclose(scored[:, 0], (data[:, 0] - data[:, 0].mean()) / data[:, 0].std())
    assert not scored[:, 1].any()


def test_arrays_are_taken_as_they_are():
    data = [[1, 0.5, 1], [2, 0.7, 1], [3, 5.5, 2], [4, 5.1, 2]]
    assert read_dataset(data).values.tolist() == read_dataset(pd.DataFrame(data)).values.tolist() == data
    assert read_dataset(np.arange(3)).values.shape == (3, 1)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([[1, 2], [3, np.nan]], "row 2, column 2"),
        ([[1, np.nan], [3, np.nan]], "row 1, column 2"),
        ([[1, "a"], [3, "b"]], "row 1, column 2"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), "row 2, column 1"),
        ([[1, 2], [3]], "differ in length"),
        (np.zeros((2, 2, 2)), "shape"),
        ([], "shape"),
    ],
)
def test_faulty_arrays(data, words):
    with pytest.raises(DataError, match=words):
        read_dataset(data)


def test_data_frames():
    frame = pd.DataFrame({"x": pd.array([1, None, 3], "Int64"), "y": [0.5, 1, 2], "species": list("aab")})
    dataset = read_dataset(frame, missing="drop")
    assert (dataset.values.tolist(), dataset.labels.tolist()) == ([[1, 0.5], [3, 2]], ["a", "b"])


def test_terminal_codes_in_names_are_shown_not_obeyed(read):
    assert "\x1b" not in read("\x1b[31mx,y\n1,2\n").describe()


def test_classes_under_an_unknown_name_are_pointed_out(read):
    text = "a,b,outcome\n" + CLASSES * 5
    assert read(text).describe().endswith("a, b, outcome; if column outcome holds classes, give --labels 3")
    assert read(text, labels="none").describe().endswith("a, b, outcome")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("CustomerID,Age,Score\n1,19,39\n2,21,81\n3,20,6\n", ("Age", "Score")),
        ("pH,Acid,ClassLabel\n7,1,0\n6,2,1\n5,3,0\n", ("pH", "Acid")),
        ("day;x\n01.02.2020;1,5\n2.2.20;2,5\n", ("x",)),
        ("date,x\n44209,1.5\n44241,2.5\n", ("x",)),
        ("x,y\n0,0\n1,1\n# end\n", ("x", "y")),
        ("x,y,tags\n0.5,1,3;7\n1.5,2,4;8;9\n", ("x", "y")),
        ("Plants, spring\n0,5;1\n1,5;2\n", ("1", "2")),
    ],
)
def test_joined_names_dates_lists_and_last_comments_are_not_features(tmp_path, text, columns):
    (tmp_path / "data.csv").write_text(text)
    assert read_dataset(tmp_path / "data.csv").columns == columns


def test_a_column_that_numbers_the_rows_is_pointed_out(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("No.,x\n" + "".join(f"{row},{row / 7}\n" for row in range(1, 11)))
    assert "if column No. numbers the rows, give --ignore 1" in read_dataset(path).describe()
    assert not read_dataset(path, ignore="none").notes


def table_with(name, values, x="a"):
    rng = np.random.default_rng(0)
    return f"{x},{name},b\n" + "".join(f"{rng.normal():.3f},{value},{rng.normal():.3f}\n" for value in values)


SERIALS = np.random.default_rng(0).permutation(900)[:30] + 1000


@pytest.mark.parametrize("name", ["IDNumber", "uid", "UUID", "patient_id", "ID No.", "id_client"])
def test_a_plain_name_of_ids_leaves_the_column_out(read, name):
    assert read(table_with(name, SERIALS)).columns == ("a", "b")


@pytest.mark.parametrize(
    ("name", "values"),
    [("customerid", SERIALS), ("Case No.", SERIALS), ("Order #", SERIALS), ("t", range(30))],
)
def test_doubtful_ids_are_asked_about(read, name, values):
    with pytest.raises(DataError, match=r"(?s)looks like ids.*--ignore 2.*--ignore none"):
        read(table_with(name, values), ask_about_ids=True)
    for options in ({"ignore": "none"}, {"columns": "1..3"}):
        assert len(read(table_with(name, values), ask_about_ids=True, **options).columns) == 3


@pytest.mark.parametrize(("name", "values"), [("income", SERIALS), ("acid", SERIALS / 7), ("x", range(30))])
def test_measurements_are_not_taken_for_ids(read, name, values):
    assert name in read(table_with(name, values), ask_about_ids=True).columns


@pytest.mark.parametrize("name", ["sex", "group", "cluster"])
def test_only_a_plain_name_makes_a_column_the_truth(read, name):
    text = table_with(name, "MF" * 15)
    assert read(text).labels is None
    assert f"if column {name} holds classes, give --labels 2" in read(text).describe()
    assert read(text, labels=name).labels[:2].tolist() == ["M", "F"]


def test_a_continuous_target_is_a_feature_and_a_name_for_each_row_is_no_class(read):
    measured, named = (
        read(table_with("target", SERIALS / 7)),
        read(table_with("label", (f"r{i}" for i in SERIALS))),
    )
    assert (measured.columns, measured.labels) == (("a", "target", "b"), None)
    assert (named.columns, named.labels) == (("a", "b"), None)


def test_classes_are_text_in_one_unicode_form(read):
    classes = read(table_with("class", ["caf\u00e9", "cafe\u0301", "NA", "None", "?", ""])).labels
    assert classes.tolist() == ["caf\u00e9", "caf\u00e9", "NA", "None", "", ""]


def test_columns_chooses_the_features(read):
    text = "id,a,b,c,note,class\n1,2,3,4,x,u\n5,6,7,8,y,v\n"
    dataset = read(text, columns=["c,id"])
    assert (dataset.values.tolist(), dataset.labels.tolist()) == ([[4, 1], [8, 5]], ["u", "v"])
    assert "a, b, note (not chosen)" in dataset.describe()
    assert read(text, columns="a..c", ignore="b").columns == ("a", "c")
    for columns, words in (("note", "'x' is not a number"), ("e", r"(?s)no column 'e'.*--columns")):
        with pytest.raises(DataError, match=words):
            read(text, columns=columns)
    with pytest.raises(DataError, match="both a feature and the labels"):
        read(text, columns="a,b", labels="a")


@pytest.mark.parametrize(
    ("header", "stretch", "method"),
    [
        ("a,b", 3, "none"),
        ("a,b", 10, "range"),
        ("x,y", 10, "none"),
        ("PC1,PC2", 10, "none"),
        ("x,y", 1000, "range"),
    ],
)
def test_auto_scales_columns_whose_units_seem_to_differ(read, header, stretch, method):
    points = np.random.default_rng(0).random((100, 2)) * [1, stretch]
    dataset = read(header + "\n" + "".join(f"{x},{y}\n" for x, y in points), scale="auto")
    assert (dataset.scaling.method, dataset.unscaled.tolist()) == (method, points.tolist())
    np.testing.assert_allclose(
        np.ptp(dataset.values, axis=0), [1, 1] if method == "range" else np.ptp(points, 0)
    )


def test_an_outlier_neither_calls_for_scaling_nor_flattens_its_column():
    points = np.random.default_rng(0).random((100, 4))
    points[0, 0] = 9999
    assert read_dataset(points, scale="auto").scaling.method == "none"
    np.testing.assert_allclose(np.ptp(read_dataset(points, scale="range").values[1:], axis=0), 1, atol=0.02)


def test_text_in_a_data_frame_stays_text():
    frame = pd.DataFrame({"x": [0.5, 1.5], "zip": ["01234", "2E2"], "y": pd.array([1, 2.5], object)})
    assert read_dataset(frame).columns == ("x", "y")


def test_polars_frames():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(
        {"x": [1, None, 3], "y": [0.5, 1, 2], "zip": list("123"), "species": list("aab")}
    )
    dataset = read_dataset(frame, missing="drop")
    assert (dataset.values.tolist(), dataset.labels.tolist()) == ([[1, 0.5], [3, 2]], ["a", "b"])
