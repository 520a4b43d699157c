"""A Model as a LaTeX document: the system's tuple and its rule families, as a paper would give them."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from psystem.language.plingua.draft import Member
from psystem.language.sources import is_plingua
from psystem.model.model import CellFamily, ChannelFamily, Claim, Model, ObjectSet, Rule, Semantics
from psystem.model.syntax import (
    Counted,
    Expression,
    Name,
    Number,
    Pattern,
    Range,
    Terms,
    Text,
    Vector,
    Wildcard,
)
from psystem.model.terms import Head
from psystem.model.tree import counted_in, object_terms
from psystem.text.wording import listing
from psystem.view.export import tex_math as math
from psystem.view.export.rule_file import param_names
from psystem.view.export.tex_text import tex_text

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath}
\newcommand{\entry}[2]{\par\smallskip\noindent\hangindent=4em\makebox[4em][r]{#1\hspace{0.7em}}#2\par}
\begin{document}
\raggedright
"""
FEATURES = {"divide": "cell division", "separate": "cell separation", "dissolve": "dissolution"}
SEMANTICS = {
    "maximal": "Rules apply in the maximally parallel way.",
    "flat": "Rules apply in the flat maximally parallel way.",
    "minimal": "Rules apply in the minimally parallel way.",
    "sequential": "One rule applies in each step.",
    "asynchronous": "Rules apply asynchronously.",
    "exclusive": "A cell that splits takes part in nothing else in that step.",
    "after-evolution": "A cell that splits may evolve first, in the same step.",
    "communication-first": "Only a cell that no other rule touches splits.",
}
SHORTEST_RUN = 4


def to_latex(model: Model) -> str:
    """A whole document for pdflatex."""
    rules = _families(model.rules)
    paragraphs = [
        f"\\section*{{{tex_text(model.name)}}}",
        tex_text(model.description),
        *_params(model),
        *_system(model, rules),
        *_rules(rules),
        *_claims(model),
    ]
    body = (
        textwrap.fill(text, 110, break_long_words=False, break_on_hyphens=False)
        for text in paragraphs
        if text
    )
    return PREAMBLE + "\n\n".join(body) + "\n\\end{document}\n"


def _entry(mark: str, text: str) -> str:
    return f"\\entry{{{mark}}}{{{text}}}"


def _bullet(text: str) -> str:
    return _entry(r"$\bullet$", text)


def _for(ranges: tuple[Range, ...]) -> str:
    return f", for ${math.ranges(ranges)}$" if ranges else ""


def _families(rules: Iterable[Rule]) -> list[Rule]:
    """What P-Lingua wrote as one rule with computed labels is one again."""
    shown = ((rule.family or rule) if isinstance(rule, Member) else rule for rule in rules)
    return list({id(rule): rule for rule in shown}.values())


def _params(model: Model) -> Iterator[str]:
    shown = []
    for name in param_names(model):
        nodes = [model.param_expressions.get(name), _written(model.params.get(name))]
        sides = dict.fromkeys(math.expression(node) for node in nodes if node)
        shown.append(f"${' = '.join([math.name(name), *sides])}$")
    if shown:
        opening = "Made with" if is_plingua(model.sources[0].path) else "Parameters:"
        yield f"{opening} {math.joined(shown, ', ')}."
    if model.requires:
        yield f"Required: {math.joined(map(_statement, model.requires), '; ')}."


def _statement(claim: Claim) -> str:
    condition = f", if ${math.expression(claim.when)}$" if claim.when else ""
    return f"${math.expression(claim.holds)}${condition}"


def _written(value: float | tuple[float, ...] | str | None) -> Expression | None:
    if isinstance(value, tuple):
        return Vector(tuple(map(Number, value)))
    return Text(value) if isinstance(value, str) else None if value is None else Number(value)


def _system(model: Model, rules: list[Rule]) -> Iterator[str]:
    features = [words for kind, words in FEATURES.items() if any(rule.kind == kind for rule in rules)]
    features += ["channel states"] * any(rule.state for rule in rules)
    features += ["promoters"] * any(rule.promoters for rule in rules)
    features += ["inhibitors"] * any(rule.inhibitors for rule in rules)
    parts = [r"\Gamma", r"\mathcal{E}", "(w_h)_{h \\in H}"]
    parts += (
        [r"\mathit{ch}"] * (model.channels is not None) + [r"\mathcal{R}"] + ["{>}"] * bool(model.priorities)
    )
    degree = f" of degree {len(model.initial.cells)}" if model.initial.cells else ""
    yield (
        f"\\medskip The tissue P system{degree}{' with ' * bool(features)}{listing(features)} is "
        f"\\[ \\Pi = ({', '.join(parts)}, i_{{\\mathit{{out}}}}), \\] where 0 labels the environment, "
        r"$\lambda$ is the empty multiset, $\ast$ stands for any index, and:"
    )
    alphabet = math.object_set(tuple(Counted(_shape(head)) for head in _alphabet(model, rules)))
    yield _bullet(f"$\\Gamma = {alphabet}$ is the alphabet.")
    unlimited = math.object_set(model.unlimited.written)
    yield _bullet(f"$\\mathcal{{E}} = {unlimited}$ is what the environment has without end.")
    yield _bullet("$H$ holds the labels of the cells, whose initial multisets are:")
    for family in [CellFamily(Pattern("0"), model.environment)] * bool(model.environment) + _runs(
        model.cells
    ):
        yield _entry(
            "", f"$w_{{{math.label(family.label)}}} = {math.multiset(family.objects)}${_for(family.ranges)}"
        )
    if model.channels is not None:
        yield _bullet(f"$\\mathit{{ch}}$ holds the channels{':' if model.channels else '; there are none.'}")
        yield from map(_channel, model.channels)
    yield _bullet(_semantics(model.semantics, rules))
    if model.priorities:
        order = [
            f"\\emph{{{tex_text(high)}}} $>$ \\emph{{{tex_text(low)}}}" for high, low in model.priorities
        ]
        yield _bullet(f"$>$ is the {model.semantics.priority} priority given by {math.joined(order, ', ')}.")
    yield _bullet(f"$i_{{\\mathit{{out}}}} = {math.label(model.output)}$ is the output region.")


def _semantics(semantics: Semantics, rules: list[Rule]) -> str:
    division = SEMANTICS[semantics.division] if any(rule.splits for rule in rules) else ""
    return f"$\\mathcal{{R}}$ holds the rules below. {SEMANTICS[semantics.mode]} {division}"


def _alphabet(model: Model, rules: list[Rule]) -> list[Head]:
    multisets = [*(cell.objects for cell in model.cells), model.environment, model.unlimited.written]
    multisets += map(object_terms, rules)
    return list(dict.fromkeys(counted.pattern.head for terms in multisets for counted in counted_in(terms)))


def _shape(head: Head) -> Pattern:
    return Pattern(head.name, (Wildcard(),) * head.arity)


def _runs(cells: Iterable[CellFamily]) -> list[CellFamily]:
    """Cells with consecutive numbers and equal contents become one family."""

    def run(numbered: tuple[int, CellFamily]) -> tuple[int, Terms] | int:
        position, cell = numbered
        is_numbered = cell.label.name.isdecimal() and len(cell.label.name) < 16 and not cell.ranges
        return (int(cell.label.name) - position, cell.objects) if is_numbered else position

    families = []
    for _, numbered in groupby(enumerate(cells), run):
        alike = [cell for _, cell in numbered]
        if len(alike) >= SHORTEST_RUN:
            low, high = (Number(int(cell.label.name)) for cell in (alike[0], alike[-1]))
            alike = [CellFamily(Pattern("", (Name("h"),)), alike[0].objects, (Range("h", low, high),))]
        families += alike
    return families


def _channel(family: ChannelFamily) -> str:
    state = f" in state ${math.term(family.state)}$" if family.state else ""
    return _entry(
        "", f"$({math.label(family.source)}, {math.label(family.target)})${state}{_for(family.ranges)}"
    )


def _rules(rules: list[Rule]) -> Iterator[str]:
    yield r"\subsection*{Rules}"
    if any(rule.promoters or rule.inhibitors for rule in rules):
        yield r"In $r \mid p, \neg q$, the first cell of $r$ holds the promoter $p$, and no inhibitor $q$."
    phases: dict[str | None, list[tuple[int, Rule]]] = {}
    for number, rule in enumerate(rules, 1):
        phases.setdefault(rule.phase, []).append((number, rule))
    first_sets: dict[ObjectSet, str] = {}
    for phase, numbered in phases.items():
        if phase or len(phases) > 1:
            yield f"\\subsubsection*{{{f'Phase: {tex_text(phase)}' if phase else 'In no phase'}}}"
        for number, rule in numbered:
            primes = (
                first_sets.setdefault(rule.first, "'" * len(first_sets)) if rule.kind == "separate" else ""
            )
            named = f" \\quad\\emph{{\\small({tex_text(rule.name)})}}" * (rule.name != f"rule {number}")
            yield _entry(f"$r_{{{number}}}$", f"${_action(rule, primes)}${_clauses(rule)}{named}")
    for objects, primes in first_sets.items():
        first, second = f"\\Gamma{primes}_1", f"\\Gamma{primes}_2"
        listed = math.object_set(_with_shapes(objects))
        yield f"\\medskip Here ${first} = {listed}$, and ${second} = \\Gamma \\setminus {first}$."


def _with_shapes(objects: ObjectSet) -> Terms:
    """In `first`, a bare name stands for every shape of that name."""
    names = {head.name for head in objects.heads}
    listed = (
        item for item in objects.written if not (isinstance(item, Counted) and item.pattern.name in names)
    )
    return (*(Counted(_shape(head)) for head in sorted(objects.heads)), *listed)


def _action(rule: Rule, primes: str) -> str:
    def cell(contents: str, label: Pattern) -> str:
        return f"[\\,{contents}\\,]_{{{math.label(label)}}}"

    takes, takes_other, makes, makes_other = map(
        math.multiset, (rule.takes, rule.takes_other, rule.makes, rule.makes_other)
    )
    home, other = rule.home, rule.other
    if other and not rule.rewrites:
        parts = [f"{takes} \\mathbin{{/}} {takes_other}"]
        if rule.state:
            parts = [math.term(rule.state[0]), *parts, math.term(rule.state[1])]
        return "(" + math.joined([math.label(home), *parts, math.label(other)], math.COMMA + r"\, ") + ")"
    if other:
        left, right = (
            [cell(takes, home), cell(takes_other, other)],
            [cell(makes, home), cell(makes_other, other)],
        )
    elif rule.kind == "evolve":
        return cell(f"{takes} \\to {makes}", home)
    elif rule.kind == "dissolve":
        left, right = [cell(takes, home)], [makes, r"\delta "]
    else:
        products = [makes, makes_other] if rule.kind != "separate" else [f"\\Gamma{primes}_{n}" for n in "12"]
        left, right = [cell(takes, home)], list(map(cell, products, rule.into or (home, home)))
    return " \\to ".join(r"\,\allowbreak ".join(side) for side in (left, right))


def _clauses(rule: Rule) -> str:
    """What follows the rule itself."""
    context = [*map(math.item, rule.promoters), *(f"\\neg {math.item(entry)}" for entry in rule.inhibitors)]
    clauses = [f" ${{}}\\mid {math.joined(context)}$" * bool(context)]
    if rule.state and rule.rewrites:
        clauses.append(f", with the state ${math.term(rule.state[0])} \\to {math.term(rule.state[1])}$")
    if rule.kind == "dissolve":
        clauses.append(f", and the contents pass to ${math.label(rule.into[0]) if rule.into else 0}$")
    clauses.append(_for(rule.ranges))
    if rule.guard:
        clauses.append(f", if ${math.expression(rule.guard)}$")
    if rule.lets:
        lets = (f"${math.name(name)} := {math.expression(value)}$" for name, value in rule.lets)
        clauses.append(f", where {math.joined(lets, ', ')}")
    if rule.error:
        clauses.append(f"; it stops the run: ``{tex_text(rule.error)}''")
    return "".join(clauses)


def _claims(model: Model) -> Iterator[str]:
    if model.claims:
        yield r"\subsection*{Claims}"
    for claim in model.claims:
        yield _bullet(f"{tex_text(claim.says)} \\quad {_statement(claim)}")
