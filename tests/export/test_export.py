import json
import shutil
import subprocess

import pytest

from benchmarks import workloads
from psystem.language.loader import load_model
from psystem.language.shipped import shipped_models
from tests.conftest import ROOT

EXAMPLES = ROOT / "examples"
PARTS = ("name", "description", "params", "missing", "rules", "cells", "channels", "environment", "unlimited")
PARTS += ("output", "answer", "semantics", "priorities", "claims", "requires", "view", "initial")
PARTS += ("synapse_families", "synapses", "peak_expression")

# Every kind of rule, with names that mean something to YAML, TeX or Graphviz.
AWKWARD = r"""
name: '\input{x} 50% & $a_b^c$ #1 ~ "q" <b> | Păun ρ 中 🙂 \N'
description: "[x] -- line\nbreak \\end{document} ^^5c"
params: {n_max: 2, mode: all, word: '"a: #b"', same: '"n_max"', v: "[1, -2.5]", big: 1e300, x': inf}
semantics: {priority: weak, division: after-evolution}
cells:
  - {label: 010, objects: "yes no^2 a'(1)^n_max é_x ρ 中 a__b"}
  - {label: "c_ell(i)", for: i in 1..n_max, objects: "each(a'(j) for j in 1..i if j != 5)"}
environment: {unlimited: "u(_, _) w", objects: z^3}
channels:
  - {from: 010, to: env, state: s_1}
  - {from: 010, to: "c_ell(i)", for: i in 1..n_max}
output: c_ell(_)
rules:
  - {name: "a_b & }", phase: "50% {", in: 010, evolve: "a'(x)^2 -> b(-x ** 2 ** x, v[1] // 2 % 3, sqrt(x'))"}
  - {name: "\\\"", in: 010, relabel: "é_x -> λ", into: "new(1)", when: 'not mode == "%\$" and abs(big) > 0'}
  - {from: env, to: 010, state: s_1 -> s_2, symport: "w -> ρ^v[1]", weight: "2 if n_max else [1][1]"}
  - {from: 010, to: env, state: s_2 -> s_3, antiport: "ρ / z"}
  - {from: 010, to: "c_ell(i)", antiport: "yes / a'(_) -> no / λ", with: no, unless: "b(_, _, _) 中^2"}
  - {in: "c_ell(i)", divide: "no -> a__b | λ", into: "left | c_ell(i)"}
  - {in: left, separate: a__b, first: "a'"}
  - {in: "new(k)", dissolve: "each(a'(t[j]) for j in 1..2) -> b(s, s, s)", into: left,
     let: {s: "sum(t[j] for j in 1..2)"}}
  - {in: left, evolve: "中 -> λ", error: "100% \\bad #1"}
priorities: ['a_b & } > \"']
answer: yes a'(1)
claims:
  - {says: "$ & _", holds: 'steps("50% {") <= steps', when: n_max > 1}
  - {says: "[x]", always: "count(a'(_), c_ell(1)) + count(é_x) <= cells(010) + max_reads"}
  - {says: "*", eventually: "len([j > 1 for j in 1..2] * 2)"}
requires: [{says: "{", holds: n_max > 0}]
"""

# Every key of nested and spiking systems, alone and mixed.
NESTED = r"""
params: {n: 2, d: 1}
semantics: {division: after-evolution}
cells:
  - label: skin_1
    state: 0
    objects: a
    cells:
      - {label: m(i), for: i in 1..n, state: '-', cells: [{label: 3, state: "s_1(i, [1, 2])", objects: b(i)}]}
  - {label: deep, parent: m(2), state: +}
  - {label: neuron, objects: a^3}
  - {label: feed, train: 1 0 2, objects: z}
environment: {unlimited: w}
synapses:
  - {from: feed, to: neuron, weight: n + 1}
  - {from: m(i), to: env, output: "out_put(i)", for: i in 1..n}
  - {from: neuron, to: env, output: "'the \"sum\"'"}
peak_objects: 10 * n
rules:
  - {in: m(i), state: '- -> +', send_in: a -> b(i), once: ["50% {", x]}
  - {in: skin_1, state: 0, send_in: w, parent: {label: env, with: w}, once: x}
  - {in: 3, send_out: b(x) -> c^count(b(_)), parent: {state: + -> 0}, dissolves: true}
  - {in: m(_), state: + -> 0 | -, divide: c -> d | e, children: [{label: 3, with: b(_)}], parent: λ -> e}
  - {in: m(1), separate: d, first: e, state: 0, create: [{label: new(1), state: +, objects: e}]}
  - {in: deep, state: +, dissolve: e -> f, into: env, parent: {evolve: λ -> λ}, send: f}
  - {in: new(k), relabel: e -> λ, into: old,
     children: [{label: 3, state: "s_1(x, _) -> t(x)", evolve: c -> d}]}
  - {in: neuron, spike: a^2 -> a, match: 'a(aa)+ | a^4', delay: d}
  - {in: neuron, spike: a b(x) -> b(x + 1)^2 a, delay: 2, when: x > n}
  - {in: neuron, spike: a -> λ, when: count(a) > n * n, weight: 2}
claims: [{says: x, always: 'cells(m(_), -) ** 2 >= cells(3, s_1(_, _))'}]
"""
SPELT_OUT = """
cells: [{label: n, state: open, objects: a}, {label: n}]
rules: [{in: n, state: open -> closed(3), evolve: a -> λ, when: count(a) > 0}]
"""
TEXTS = {"awkward": AWKWARD, "nested": NESTED, "spelt out": SPELT_OUT}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture
def export(cli):
    def run(rules, to, *options):
        result = cli("export", rules, "--to", to, *options)
        assert result.status == 0, result.err
        return result.out

    return run


@pytest.fixture(params=[*shipped_models(), *TEXTS])
def rules(request, rule_file):
    return rule_file(TEXTS[request.param], "own.yaml") if request.param in TEXTS else request.param


def test_yaml_gives_back_the_same_model(export, rule_file, rules):
    model, copy = load_model(rules, partial=True), load_model(rule_file(export(rules, "yaml")), partial=True)
    assert {part: getattr(copy, part) for part in PARTS} == {part: getattr(model, part) for part in PARTS}


@pytest.mark.parametrize(
    ("rules", "data", "params"),
    [
        ("sat", ["--data", EXAMPLES / "unsatisfiable.cnf"], []),
        ("kstdpc", ["--data", EXAMPLES / "blobs.csv"], ["-p", "clusters=3", "-p", "density=neighbours"]),
        ("register_machine", [], ["-p", "x=2"]),
        (EXAMPLES / "subset_sum.pli", [], ["-p", "target=8"]),
    ],
)
def test_yaml_gives_the_same_run_with_the_params_kept(cli, export, rule_file, rules, data, params):
    copy = rule_file(export(rules, "yaml", *data, *params))
    first, second = (
        json.loads(cli("run", *args, *data, "--json").out) for args in ([rules, *params], [copy])
    )
    for key in ("steps", "applications", "phases", "claims", "output"):
        assert first[key] == second[key]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("@ms(1) = each{1};", "cannot use the name each"),
        ("@ms(1) = aⁿ;", "cannot use the name aⁿ"),
        ("@ms1 = a; @ms2 = a{1}; @ms(1) = s, a, a{1}; [s]'1 --> []'1 []'1;", "stands for every a"),
    ],
)
def test_plingua_that_would_change_its_meaning_is_not_converted(cli, rule_file, body, words):
    path = rule_file(f"@model<TSCS> def main() {{ @mu = [[]'1]'0; {body} }}", "model.pli")
    result = cli("export", path, "--to", "yaml")
    assert result.status == 2 and words in result.err


@pytest.mark.parametrize("label", ["_", "℘"])
def test_the_label_of_a_created_membrane_must_be_a_name_too(cli, rule_file, label):
    body = f"@mu = [[]'2]'1; @ms(2) = a; [a --> [b]'{label}]'2;"
    path = rule_file(f"@model<membrane_creation> def main() {{ {body} }}", "model.pli")
    result = cli("export", path, "--to", "yaml")
    assert result.status == 2 and f"cannot use the name {label}" in result.err


@needs("pdflatex")
def test_latex_compiles_and_fits_the_page(export, tmp_path, rules):
    (tmp_path / "model.tex").write_text(export(rules, "latex"), encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "model.tex"]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-800:]
    assert "Overfull" not in done.stdout
    assert "Missing character" not in (tmp_path / "model.log").read_text(errors="replace")


def test_latex_keeps_a_plingua_ring_short(export, rule_file):
    text = export(rule_file("@model<tissue_psystems>" + workloads.ring(500, 1).plingua, "ring.pli"), "latex")
    assert len(text) < 2500
    assert r"2 \le h \le 500" in text and r"(i \bmod 500) + 1" in text


def drawn(dot):
    """Graphviz's own reading: each node's first line, and the edges between those."""
    graph = json.loads(
        subprocess.run(["dot", "-Tjson0"], input=dot.encode(), capture_output=True, check=True).stdout
    )
    names = [node.get("label", "").split("\\n")[0].split(" [")[0] for node in graph["objects"]]
    edges = graph.get("edges", [])
    return set(names) - {""}, {
        (names[e["tail"]], names[e["head"]], e.get("dir") or e.get("style", e["label"].strip()))
        for e in edges
    }


@needs("dot")
def test_dot_has_a_node_for_each_kind_of_cell(export, rules):
    nodes, _ = drawn(export(rules, "dot"))
    assert {cell.label.name for cell in load_model(rules, partial=True).cells} <= {
        n.split("(")[0] for n in nodes
    }


@needs("dot")
def test_dot_draws_the_links_that_rules_imply(export, rule_file):
    assert drawn(export("exchange", "dot"))[1] == {("buyer", "baker", "both"), ("buyer", "home", "forward")}
    assert ("2", "2", "dashed") in drawn(export("sat", "dot"))[1]
    ring = drawn(export(rule_file(workloads.ring(4, 1).yaml), "dot"))[1]
    assert ring == {(f"cell({i})", f"cell({i % 4 + 1})", "forward") for i in range(1, 5)}
    large = drawn(export(rule_file(workloads.ring(5000, 1).yaml), "dot"))
    assert large == ({"cell(_)"}, {("cell(_)", "cell(_)", "both")})


@needs("dot")
def test_dot_draws_declared_channels_only(export, rule_file):
    text = """
    cells: [{label: c(i), for: i in 1..3, objects: a}, {label: idle}]
    channels: [{from: c(1), to: c(2)}, {from: c(3), to: idle}]
    rules: [{from: c(i), to: c(j), symport: a}]"""
    assert drawn(export(rule_file(text), "dot"))[1] == {("c(1)", "c(2)", "both"), ("c(3)", "idle", "none")}


def test_a_file_is_replaced_only_on_request_and_an_input_never(cli, rule_file):
    source, target = rule_file("cells: [{label: 1}]"), rule_file("mine", "other.yaml")
    assert cli("export", source, "--to", "yaml", "-o", target).status == 2
    assert cli("export", source, "--to", "dot", "-o", source, "--force").status == 2
    assert (source.read_text(), target.read_text()) == ("cells: [{label: 1}]", "mine")
    assert cli("export", source, "--to", "yaml", "-o", target, "--force").status == 0
    assert target.read_text().startswith("format: 1")
