"""Find the paper's ten datasets in a folder, clean or as downloaded."""

import re
from pathlib import Path
from typing import NamedTuple

from psystem.data.names import is_truth_name
from psystem.data.reader import Dataset, read_dataset, read_table
from psystem.errors import DataError


class Benchmark(NamedTuple):
    name: str
    file_names: str
    """A pattern that the file's name contains."""
    rows: tuple[int, ...]
    features: int
    classes: int
    credit: str

    @property
    def key(self) -> str:
        return self.name.lower().replace(" ", "_")


BENCHMARKS = (
    Benchmark("Spiral", "spiral", (312,), 2, 3, "Chang and Yeung, 2008"),
    Benchmark("Compound", "compound", (399,), 2, 6, "Zahn, 1971"),
    Benchmark("Jain", "jain", (373,), 2, 2, "Jain and Law, 2005"),
    Benchmark("Aggregation", "aggregation", (788,), 2, 7, "Gionis, Mannila and Tsaparas, 2007"),
    Benchmark("R15", "r15", (600,), 2, 15, "Veenman, Reinders and Backer, 2002"),
    Benchmark("D31", "d31", (3100,), 2, 31, "Veenman, Reinders and Backer, 2002"),
    Benchmark("Vertebral", "vertebral|column_2c", (310,), 6, 2, "Barreto, Neto and da Mota; UCI"),
    Benchmark("Seeds", "seeds", (210,), 7, 3, "Charytanowicz and others; UCI"),
    Benchmark(
        "Breast Cancer", "breast|cancer", (699, 683), 9, 2, "Wolberg, University of Wisconsin Hospitals; UCI"
    ),
    Benchmark("Banknotes", "banknote", (1372,), 4, 2, "Lohweg; UCI"),
)


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise DataError(f"there is no folder {folder}")


def find_dataset(folder: Path, benchmark: Benchmark) -> Dataset:
    """The first file in the folder, or one level below, that has the dataset's name and its shape."""
    paths = [
        path
        for path in (*folder.glob("*"), *folder.glob("*/*"))
        if re.search(benchmark.file_names, path.name, re.I) and ".labels" not in path.name and path.is_file()
    ]
    faults = []
    for path in sorted(paths, key=lambda path: (path.suffix != ".csv", len(path.parts), path)):
        try:
            return _read(path, benchmark)
        except DataError as error:
            faults.append(error)
    raise (
        faults[0] if faults else DataError(f"no file's name has {benchmark.file_names.replace('|', ' or ')}")
    )


def _read(path: Path, benchmark: Benchmark) -> Dataset:
    """Knowing the number of features settles what the other columns are: ids first, and classes last."""
    table = read_table(path)
    spare = len(table.columns) - benchmark.features
    if len(table) not in benchmark.rows or spare not in (0, 1, 2):
        raise DataError(f"{path} does not have {benchmark.rows[0]:,} rows of {benchmark.features} features")
    labels: str | Path | None = None if any(is_truth_name(each.name) for each in table.columns) else "last"
    if not spare:
        beside = sorted(
            other
            for other in path.parent.iterdir()
            if other.name.startswith(f"{path.name.partition('.')[0]}.labels")
        )
        labels = beside[0] if beside else "none"
    dataset = read_dataset(table, labels, ["first" if spare == 2 else "none"], missing="drop")
    classes = 0 if dataset.labels is None else len(set(dataset.labels))
    if (dataset.values.shape[1], classes) != (benchmark.features, benchmark.classes):
        raise DataError(f"{path} does not have {benchmark.features} features and {benchmark.classes} classes")
    return dataset
