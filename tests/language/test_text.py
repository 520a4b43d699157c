from psystem.model.overview import overview
from psystem.model.terms import Term
from psystem.text.display import markdown_table


def test_a_markdown_table_keeps_each_entry_in_its_column():
    table = markdown_table(["n", "rule"], [[12000, "a -> b | c"], [0.5, "two\nlines"]])
    assert table.splitlines() == [
        "| n | rule |",
        "| --- | --- |",
        r"| 12,000 | a -> b \| c |",
        "| 0.5 | two lines |",
    ]


def test_an_overview_knows_when_it_leaves_something_out():
    long, many = (
        {Term("v", (tuple(map(float, range(99))),)): 2},
        {Term("a", (n + 0.0,)): 1 for n in range(99)},
    )
    for objects, is_cut in ((long, True), (many, True), ({Term("a"): 1}, False)):
        cells = [(1, Term("c"), objects)]
        assert overview(cells, {}, ()).is_cut_short == is_cut
        assert not overview(cells, {}, (), full=True).is_cut_short
    assert repr(overview([(1, Term("c"), long)], {}, ())).endswith(" ...)^2")
