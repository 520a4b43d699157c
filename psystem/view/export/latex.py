"""A Model as a LaTeX document: the system's tuple and its rule families, as a paper would give them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from psystem.language.plingua.draft import Member
from psystem.language.sources import is_plingua
from psystem.model.model import CellFamily, ChannelFamily, Claim, Model, ObjectSet, Rule
from psystem.model.syntax import Count, Expression, Name, Number, Pattern, Range, Terms, Text, Vector
from psystem.model.tree import walk
from psystem.text.wording import listing
from psystem.view.export import tex_math as math
from psystem.view.export import tex_rules, tex_sets
from psystem.view.export.alphabets import alphabets
from psystem.view.export.rule_file import param_names
from psystem.view.export.tex_text import tex_text

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath}
\newlength{\namewidth}
\setlength{\namewidth}{%s}
\newcommand{\entry}[2]{\par{\raggedright\lineskip=3pt\lineskiplimit=2pt
  \hangindent=\namewidth\noindent\sbox0{#1\quad}%%
  \ifdim\wd0>\namewidth#1\hfil\break\else\makebox[\namewidth][l]{#1}\fi#2\par}}
\begin{document}
\raggedright
\setlength{\parskip}{1ex}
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
CLAIM_OPENINGS = {
    "holds": "",
    "always": "In every configuration, ",
    "eventually": "In some configuration of every computation, ",
}
ITEM = r"\item[$\bullet$]"
SOURCE_LINE = re.compile(r"(?<!\S)(?=.{111})(.{1,110}(?<!\\)|\S+) ")
"""Where to wrap the source, since TeX reads only lines of a limited length."""
WIDEST_NAME = 24
"""Characters. A longer name gets a line of its own."""


def to_latex(model: Model) -> str:
    """A whole document for pdflatex."""
    document = _Document(model)
    paragraphs = [
        f"\\section*{{{tex_text(model.name)}}}",
        tex_text(model.description),
        *document.parameters(),
        *document.system(),
        *document.rule_list(),
        *document.claims(),
    ]
    body = (SOURCE_LINE.sub("\\1\n", text) for text in paragraphs if text)
    return PREAMBLE % document.name_width() + "\n\n".join(body) + "\n\\end{document}\n"


class _Document:
    def __init__(self, model: Model) -> None:
        self.model, self.params = model, param_names(model)
        self.is_converted = is_plingua(model.sources[0].path)
        self.rules = _families(model.rules)
        self.marks = tex_rules.marks(self.rules, are_named=not self.is_converted)
        self.alphabets = alphabets(model, self.rules)

    def name_width(self) -> str:
        pairs = zip(self.rules, self.marks, strict=True)
        lengths = [len(rule.name) for rule, mark in pairs if mark.is_words and len(rule.name) <= WIDEST_NAME]
        return f"{max([3.5, *(1.2 + 0.46 * length for length in lengths)]):.1f}em"

    def parameters(self) -> Iterator[str]:
        model, shown = self.model, []
        for name in self.params:
            nodes = [model.param_expressions.get(name), _written(model.params.get(name))]
            sides = dict.fromkeys(math.expression(node) for node in nodes if node)
            shown.append(f"${' = '.join([_param_name(name), *sides])}$")
        if shown:
            opening = "Made with" if self.is_converted else "Parameters:"
            yield f"\\emph{{{opening}}} {math.joined(shown, ', ')}."
        if model.requires:
            yield f"\\emph{{Required:}} {math.joined(map(_statement, model.requires), '; ')}."

    def system(self) -> Iterator[str]:
        model, rules = self.model, self.rules
        features = [words for kind, words in FEATURES.items() if any(rule.kind == kind for rule in rules)]
        features += ["evolutional communication"] * any(rule.other and rule.rewrites for rule in rules)
        features += ["channel states"] * any(rule.state for rule in rules)
        features += ["promoters"] * any(rule.promoters for rule in rules)
        features += ["inhibitors"] * any(rule.inhibitors for rule in rules)
        parts = dict(self._components())
        degree = f" of degree {len(model.initial.cells)}" if model.initial.cells else ""
        yield (
            f"The tissue P system{degree}{' with ' * bool(features)}{listing(features)} is "
            f"\\[ \\Pi = ({', '.join(parts)}), \\] where 0 labels the environment, "
            r"$\lambda$ is the empty multiset, and: \begin{itemize}"
        )
        for first, *lines in parts.values():
            yield f"{ITEM} {first}"
            yield from lines
        yield r"\end{itemize}"

    def _components(self) -> Iterator[tuple[str, list[str]]]:
        """Each symbol of the tuple, with its paragraphs."""
        model, objects = self.model, self.alphabets["object"]
        has_values = any(None in fields for each in self.alphabets.values() for fields in each.values())
        free = " An index that has no range is any number or vector." * has_values
        yield r"\Gamma", [f"$\\Gamma = {tex_sets.union(objects, self.params)}$ is the alphabet.{free}"]
        unlimited = self._subset(model.unlimited)
        yield r"\mathcal{E}", [f"$\\mathcal{{E}} = {unlimited}$ is what the environment has without end."]
        labels = tex_sets.union(self.alphabets["label"], self.params, of_labels=True)
        yield r"\mathcal{H}", [f"$\\mathcal{{H}} = {labels}$ is the set of labels."]
        counted = [CellFamily(Pattern("0"), model.environment)] * bool(model.environment)
        yield (
            r"\mathcal{M}",
            [r"$\mathcal{M}$ gives the initial multisets:", *map(_cell, counted + _runs(model.cells))],
        )
        if states := self.alphabets["state"]:
            yield "K", [f"$K = {tex_sets.union(states, self.params)}$ is the set of states."]
        if model.channels is not None:
            opening = f"$\\mathit{{ch}}$ holds the channels{':' if model.channels else '; there are none.'}"
            yield r"\mathit{ch}", [opening, *map(_channel, model.channels)]
        semantics = model.semantics
        division = SEMANTICS[semantics.division] * any(rule.splits for rule in self.rules)
        yield (
            r"\mathcal{R}",
            [f"$\\mathcal{{R}}$ holds the rules below. {SEMANTICS[semantics.mode]} {division}"],
        )
        if model.priorities:
            mark = {rule.name: mark.tex for rule, mark in zip(self.rules, self.marks, strict=True)}
            order = math.joined((f"{mark[high]} $>$ {mark[low]}" for high, low in model.priorities), "; ")
            yield "{>}", [f"$>$ is the {semantics.priority} priority given by {order}."]
        answer = f" The answer is what it holds of ${self._subset(model.answer)}$." if model.answer else ""
        yield math.OUTPUT, [f"${math.OUTPUT} = {math.label(model.output)}$ is the output region.{answer}"]

    def _subset(self, objects: ObjectSet) -> str:
        return tex_sets.subset(objects, self.alphabets["object"], self.params)

    def rule_list(self) -> Iterator[str]:
        first_sets: dict[ObjectSet, str] = {}
        phases: dict[str | None, list[str]] = {}
        for rule, mark in zip(self.rules, self.marks, strict=True):
            primes = (
                first_sets.setdefault(rule.first, "'" * len(first_sets)) if rule.kind == "separate" else ""
            )
            entry = f"\\entry{{{mark.tex}}}{{{tex_rules.statement(rule, primes, self.params)}}}"
            phases.setdefault(rule.phase, []).append(entry)
        yield r"\subsection*{Rules}"
        yield " ".join(tex_rules.notation(self.rules))
        for phase, entries in sorted(phases.items(), key=lambda item: item[0] is None):
            if phase or len(phases) > 1:
                yield f"\\subsubsection*{{{f'Phase: {tex_text(phase)}' if phase else 'Other rules'}}}"
            yield from entries
        for objects, primes in first_sets.items():
            first, second = f"\\Gamma{primes}_1", f"\\Gamma{primes}_2"
            listed = self._subset(objects)
            yield f"\\medskip Here ${first} = {listed}$, and ${second} = \\Gamma \\setminus {first}$."

    def claims(self) -> Iterator[str]:
        claims = self.model.claims
        if not claims:
            return
        yield r"\subsection*{Claims}"
        if any(isinstance(node, Count) for node in walk(claim.holds for claim in claims)):
            yield (
                r"$\lvert h \rvert$ is the number of cells labelled $h$, and $\lvert h \rvert_a$ that of the "
                r"objects $a$ in them. $\ast$ stands for any value."
            )
        yield r"\begin{itemize}"
        for claim in claims:
            yield f"{ITEM} {tex_text(claim.says)} \\hfil\\break {_statement(claim)}"
        yield r"\end{itemize}"


def _families(rules: Iterable[Rule]) -> list[Rule]:
    """What P-Lingua wrote as one rule with computed labels is one again."""
    shown = ((rule.family or rule) if isinstance(rule, Member) else rule for rule in rules)
    return list({id(rule): rule for rule in shown}.values())


def _statement(claim: Claim) -> str:
    condition = f", if ${math.condition(claim.when)}$" if claim.when else ""
    return f"{CLAIM_OPENINGS[claim.kind]}${math.condition(claim.holds)}${condition}"


def _param_name(name: str) -> str:
    """P-Lingua's `w{1}` has a subscript."""
    stem, _, indices = name.removesuffix("}").partition("{")
    return math.name(stem) + f"_{{{','.join(map(math.name, indices.split(',')))}}}" * bool(indices)


def _written(value: float | tuple[float, ...] | str | None) -> Expression | None:
    if isinstance(value, tuple):
        return Vector(tuple(map(Number, value)))
    return Text(value) if isinstance(value, str) else None if value is None else Number(value)


def _for(ranges: tuple[Range, ...]) -> str:
    return f", {tex_rules.for_clause(ranges)}" if ranges else ""


def _cell(family: CellFamily) -> str:
    contents = math.multiset(family.objects)
    return f"$\\mathcal{{M}}_{{{math.label(family.label)}}} = {contents}${_for(family.ranges)}"


def _channel(family: ChannelFamily) -> str:
    state = f" in state ${math.term(family.state)}$" if family.state else ""
    return f"$({math.label(family.source)}, {math.label(family.target)})${state}{_for(family.ranges)}"


def _runs(cells: Iterable[CellFamily]) -> list[CellFamily]:
    """Cells with consecutive numbers and equal contents become one family."""

    def run(numbered: tuple[int, CellFamily]) -> tuple[int, Terms] | int:
        position, cell = numbered
        is_numbered = tex_sets.is_number(cell.label.name) and not cell.ranges
        return (int(cell.label.name) - position, cell.objects) if is_numbered else position

    families = []
    for _, numbered in groupby(enumerate(cells), run):
        alike = [cell for _, cell in numbered]
        if len(alike) >= tex_sets.SHORTEST_RUN:
            low, high = (Number(int(cell.label.name)) for cell in (alike[0], alike[-1]))
            alike = [CellFamily(Pattern("", (Name("h"),)), alike[0].objects, (Range("h", low, high),))]
        families += alike
    return families
