import json
from pathlib import Path

import pytest

SQUARE = "x,y,class,cluster\n0,0,a,1\n0,6,a,1\n8,0,b,10\n8,6,b,10\n50,50,b,-1\n"


def test_the_cluster_column_is_scored_against_the_classes(kstdpc):
    Path("s.csv").write_text(SQUARE)
    report = json.loads(kstdpc("score", "s.csv", "--json").out)
    assert (report["metrics"]["accuracy"], report["unclustered"]) == (0.8, 1)
    assert report["silhouettes"] == [pytest.approx(1 / 3)] * 4 + [None]
    assert report["clusters"][0]["diameters"] == {"complete": 6, "average": 6, "centroid": 6}
    linkages = {"single": 8, "complete": 10, "average": 9, "centroid": 8, "ward": 64}
    assert report["linkages"] == [{"clusters": ["1", "10"], **linkages}]


def test_labels_from_a_file_and_rows_with_a_negative_silhouette(kstdpc):
    Path("p.csv").write_text("x\n?\n0\n1\n2\n10\n11\n")
    Path("mine.txt").write_text("u\nu\nu\nv\nv\nv\n")
    command = ("score", "p.csv", "--predicted", "mine.txt", "--missing", "drop")
    assert json.loads(kstdpc(*command, "--json").out)["negative"] == [3]
    assert "negative silhouette: 4\n" in kstdpc(*command).out


def test_score_reads_back_what_cluster_wrote(kstdpc, blobs):
    measured = json.loads(kstdpc("cluster", "blobs.csv", "--clusters", 4, "-o", "o.xlsx", "--json").out)
    assert json.loads(kstdpc("score", "o.xlsx", "--json").out)["metrics"] == pytest.approx(
        measured["metrics"]
    )


def test_the_scan_peaks_at_the_true_number(kstdpc, blobs):
    report = json.loads(kstdpc("score", "blobs.csv", "--scan", "2..5", "--plot", "s.png", "--json").out)
    assert max(report["scan"], key=report["scan"].get) == "3"
    assert report["scan"]["3"] == pytest.approx(report["metrics"]["silhouette"])
    assert Path("s.png").read_bytes().startswith(b"\x89PNG")


def test_nothing_to_score(kstdpc):
    Path("p.csv").write_text("x\n0\n1\n")
    status, _, err = kstdpc("score", "p.csv")
    assert (status, "--predicted" in err) == (2, True)


def test_a_headerless_files_ids_and_classes_stay_out_when_it_is_read_back(kstdpc):
    Path("h.txt").write_text(
        "".join(f"{row * 1000} {row // 4 * 9 + row / 10} 0.5 {row // 4}\n" for row in range(8))
    )
    options = ("--ignore", 1, "--labels", "last", "--model", "dpc", "--clusters", 2)
    measured = json.loads(kstdpc("cluster", "h.txt", *options, "-o", "o.csv", "--json").out)
    assert json.loads(kstdpc("score", "o.csv", "--json").out)["metrics"] == measured["metrics"]


@pytest.mark.parametrize(("command", "name"), [("score", "p.png"), ("score", "p.pdf"), ("cluster", "p.svg")])
def test_a_plot_replaces_only_an_earlier_plot(kstdpc, blobs, command, name):
    Path(name).write_text("mine")
    assert "--force" in kstdpc(command, "blobs.csv", "--plot", name).err
    assert Path(name).read_text() == "mine"
    assert [kstdpc(command, "blobs.csv", "--plot", name, *force).status for force in (["--force"], [])] == [
        0,
        0,
    ]
