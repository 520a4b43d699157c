"""A P-Lingua program of neurons -> a checked Model."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from psystem.errors import ModelError, Span
from psystem.language.checks.builder import build_model
from psystem.language.evaluation.evaluator import NO_BINDINGS, Evaluator
from psystem.language.plingua.draft import Draft
from psystem.language.plingua.symbolic import Symbolic, node
from psystem.language.plingua.written import Bag, Item, WrittenRule
from psystem.language.spike_counts import regex_guard
from psystem.language.spiking import ONE, SPIKE, ZERO, Neurons, exactly, refuse_long_train
from psystem.model.model import CellFamily, Model, Rule, SynapseFamily
from psystem.model.syntax import Binary, Conditional, Counted, Expression, Number, Pattern, Vector
from psystem.model.terms import ENVIRONMENT, Head, Term, Value
from psystem.model.tree import any_of, counted_in, is_ground

ANTISPIKE = "_a"


def spiking_model(model: Model, draft: Draft) -> Model:
    tissue, neurons, guards = draft.tissue, Neurons(model.params), _Guards()
    for portions in tissue.contents.values():
        for bag, _, span in portions:
            _only_spikes(bag, span)
    rules = [rule for written in draft.usable_rules() for rule in _rules(written, draft, neurons, guards)]
    arcs = [
        SynapseFamily(draft.label(source), draft.label(target), ranges=ranges)
        for source, target, ranges, _ in tissue.wires.arcs
    ]
    outputs = [
        SynapseFamily(_neuron(draft, label, span), Pattern(ENVIRONMENT.name), output=draft.pattern(*label))
        for label, span in tissue.wires.outputs.items()
    ]
    sources, inputs = _input(draft, neurons)
    cells, all_rules = neurons.completed([*draft.cells(), *sources], rules)
    model = replace(model, cells=cells, rules=all_rules, synapse_families=(*arcs, *outputs, *inputs))
    model = build_model(model, tissue.limits)
    labels = {ENVIRONMENT, *(cell.label for cell in model.initial.cells)}
    if any(
        weight > 1 or one not in labels or other not in labels for one, other, weight, _ in model.synapses
    ):
        _refuse_arcs(zip(arcs, (arc.span for arc in tissue.wires.arcs), strict=True), labels)
    if looped := [source for source, target, _, _ in model.synapses if source == target]:
        return build_model(replace(model, rules=_feeding_back(all_rules, looped, labels)), tissue.limits)
    return model


def _feeding_back(rules: Iterable[Rule], looped: list[Term], labels: set[Term]) -> tuple[Rule, ...]:
    """pLinguaCore allows a synapse from a neuron to itself. Ours skip the sender, so it keeps a copy."""
    fields: dict[Head, list[tuple[Value, ...]]] = defaultdict(list)
    for label in looped:
        fields[label.head].append(label.fields)
    sizes = Counter(label.head for label in labels)

    def fed(rule: Rule) -> Rule:
        home = rule.home
        if not rule.sends or home.head not in fields:
            return rule
        if len(fields[home.head]) == sizes[home.head]:
            return replace(rule, makes=rule.sends)
        if is_ground(home):
            return replace(rule, makes=rule.sends) if evaluator.term(home, NO_BINDINGS) in members else rule
        is_looped = any_of([Binary("==", Vector(home.fields), _vector(one)) for one in fields[home.head]])
        kept = (
            Counted(item.pattern, Conditional(is_looped, item.count or ONE, ZERO))
            for item in counted_in(rule.sends)
        )
        return replace(rule, makes=tuple(kept))

    evaluator, members = Evaluator({}), set(looped)
    return tuple(map(fed, rules))


def _vector(fields: tuple[Value, ...]) -> Vector:
    return Vector(tuple(Number(field) for field in fields if not isinstance(field, tuple)))


class _Guards(dict[str, Expression]):
    """Neurons with one regular expression share its guard."""

    def of(self, rule: WrittenRule) -> Expression | None:
        if (regex := rule.layout.regex) and regex not in self:
            self[regex] = regex_guard(regex, SPIKE, rule.span)
        return self.get(regex)


def _only_spikes(bag: Bag, span: Span) -> None:
    for name, fields, _ in bag:
        if name == ANTISPIKE:
            raise ModelError("anti-spikes are not supported in P-Lingua files", span)
        if name != SPIKE or fields:
            raise ModelError("a neuron holds nothing but spikes", span, "Write a, or a*3 for three.")


def _rules(written: WrittenRule, draft: Draft, neurons: Neurons, guards: _Guards) -> list[Rule]:
    (taken, sent), delay, span = written.bags, written.delay, written.span
    _only_spikes(taken + sent, span)
    name, home, guard = draft.name(span), draft.label(written.labels[0]), guards.of(written)
    consumed, produced = ([copies for _, _, copies in bag] for bag in (taken, sent))
    if not isinstance(delay, Symbolic) and Symbolic not in map(type, consumed + produced):
        rule = neurons.spike(name, home, sum(consumed), sum(produced), guard, delay, span)  # type: ignore[arg-type]
        return [replace(rule, ranges=written.ranges) if written.ranges else rule]
    takes, sends = draft.bag(taken), draft.bag(sent)
    rule = Rule(name, "evolve", home, takes=takes, sends=sends, guard=guard or exactly(takes), span=span)
    later, *at_once = neurons.timed(replace(rule, ranges=written.ranges), node(delay))
    return [later, at_once[0]] if isinstance(delay, Symbolic) and not delay.low else [later]


def _neuron(draft: Draft, label: Item, span: Span) -> Pattern:
    if label not in draft.labels:
        raise ModelError(f"no neuron is labelled {draft.shown(label)}", span, "List it in @mu.")
    return draft.label(label)


def _input(draft: Draft, neurons: Neurons) -> tuple[list[CellFamily], list[SynapseFamily]]:
    """The cell that feeds the input neuron, and its synapse."""
    wires = draft.tissue.wires
    target = wires.input and _neuron(draft, *wires.input)
    last = max((step for step, (spikes, _) in wires.train.items() if spikes), default=0)
    if not last:
        return [], []
    span = wires.train[last][1]
    if not target:
        raise ModelError("this input has no neuron to go to", span, "Name one with @min = label;")
    refuse_long_train(last, draft.tissue.limits, span)
    name = "input"
    while (name, ()) in draft.labels:
        name += "_"
    train = [wires.train[step][0] if step in wires.train else 0 for step in range(1, last + 1)]
    return [neurons.input_cell(CellFamily(Pattern(name)), train)], [SynapseFamily(Pattern(name), target)]


def _refuse_arcs(arcs: Iterable[tuple[SynapseFamily, Span]], labels: set[Term]) -> None:
    evaluator, seen = Evaluator({}), set()
    for arc, span in arcs:
        for bindings in evaluator.expand(arc.ranges, NO_BINDINGS):
            source, target = ends = evaluator.term(arc.source, bindings), evaluator.term(arc.target, bindings)
            for end in ends:
                if end not in labels:
                    raise ModelError(f"no neuron is labelled {end}", span, "List it in @mu.")
            if ends in seen:
                raise ModelError(f"the synapse from {source} to {target} is declared twice", span)
            seen.add(ends)
