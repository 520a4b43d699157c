from itertools import combinations

import pytest

import psystem
from benchmarks import workloads
from psystem.model.terms import Term, format_multiset
from tests.conftest import ROOT

SUBSET_SUM = ROOT / "examples" / "subset_sum.pli"
SEPARATION = {
    "TSCS": "@ms1 = a; @ms1 += x{i} : 1<=i<=2; @ms2 = b, x{3};",
    "tissue_separation": "@ms(1) += a; @ms(1) += x{i} : 1<=i<=2; @ms(2) += b, x{3};",
}


def contents(run):
    return [format_multiset(cell.objects) for cell in run.configuration.cells]


@pytest.mark.parametrize("target", [2, 4, 12, 17, 21])
def test_the_example_decides_subset_sum(target):
    sums = {sum(subset) for size in range(5) for subset in combinations([3, 5, 6, 7], size)}
    run = psystem.load(SUBSET_SUM, params={"target": target}).run()
    assert run.halted
    assert (Term("yes") in run.configuration.environment) == (target in sums)


@pytest.mark.parametrize("model", ["tissue_psystems", "tissue_division"])
@pytest.mark.parametrize(("variables", "clauses", "answer"), [(4, 4, "yes"), (2, 14, "no")])
def test_sat_by_division_in_both_versions(rule_file, model, variables, clauses, answer):
    run = psystem.load(
        rule_file(f"@model<{model}>{workloads.sat(variables, clauses).plingua}", "sat.pli")
    ).run()
    assert run.steps == 3 * variables + variables * clauses + 2 * clauses + 3 + (answer == "no")
    assert {Term("yes"), Term("no")} & run.configuration.environment.keys() == {Term(answer)}


def test_a_cell_communicates_before_it_divides(rule_file):
    text = """@model<tissue_psystems> def main() {
    @mu = [[]'1]'0; @ms(1) = a, d; @ms(0) = b; [a]'1 <--> [b*2]'0; [d]'1 --> [x]'1 [y]'1; }"""
    system = psystem.load(rule_file(text, "model.pli"))
    for seed in range(10):
        assert contents(system.run(seed, max_steps=1)) == ["b^2 d"]
    assert contents(system.run()) == ["b^2 x", "b^2 y"]


@pytest.mark.parametrize("model", SEPARATION)
def test_separation_follows_the_alphabets(cli, rule_file, model):
    text = f"""@model<{model}> def main() {{ @mu = [[]'1 []'2]'0; {SEPARATION[model]}
    @ms(1) = s, a*2, b, x{{2}}, x{{3}}, stray; @ms(2) = far; [s]'1 --> []'1 []'1; }}"""
    path = rule_file(text, "model.pli")
    system = psystem.load(path)
    assert contents(system.run()) == ["a^2 x(2)", "far", "b stray x(3)"]
    assert "neither alphabet has s and stray:" in cli("run", path).err
    converted = rule_file(cli("export", path, "--to", "yaml").out)
    assert contents(psystem.load(converted).run()) == contents(system.run())


def test_version_5_alphabets_need_no_cells_of_their_labels(rule_file):
    text = """@model<tissue_separation> def main() {
    @mu = [[s, a, b]'h]'0; @ms(1) = a, s; @ms(2) = b; [s]'h --> []'h []'h; }"""
    system = psystem.load(rule_file(text, "model.pli"))
    assert (contents(system.run()), system.model.warnings) == (["a", "b"], ())


def test_a_trace_rebuilds_the_model_with_its_params(cli, tmp_path):
    trace = tmp_path / "run.trace"
    assert cli("run", SUBSET_SUM, "-p", "w{2}=4", "-p", "n=3", "--trace", trace).status == 0
    assert cli("verify", trace).status == 0
