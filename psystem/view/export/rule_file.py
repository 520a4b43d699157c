"""A Model as one YAML rule file, with its includes merged and its families unexpanded."""

import re
from dataclasses import asdict, replace
from typing import Any

import yaml

from psystem.errors import ModelError
from psystem.language.checks.params import REQUIRED, WORD
from psystem.language.notation.expression_parser import ANONYMOUS
from psystem.language.notation.printer import (
    format_expression,
    format_pattern,
    format_ranges,
    format_terms,
    rule_entry,
)
from psystem.language.notation.tokens import NAME
from psystem.language.rulefile.neuron_keys import guard_counts, train_letter
from psystem.language.rulefile.yaml_advice import MAX_NESTING
from psystem.language.sources import is_converted
from psystem.language.spiking import OPEN
from psystem.model.model import (
    CellFamily,
    ChannelFamily,
    Claim,
    Model,
    PointView,
    Relative,
    Rule,
    Semantics,
    SynapseFamily,
)
from psystem.model.syntax import Expression, Pattern, Text
from psystem.model.terms import Head, format_value
from psystem.model.tree import all_families, counted_in, labels_and_states, names_in, object_terms
from psystem.view.export.neuron_form import Firing, NeuronForm, beyond_exactness, neuron_form

RESERVED_NAMES = frozenset(("_", "λ", "each", "for"))


class _Dumper(yaml.CSafeDumper):
    """Rule files read every scalar as text, so `1` and `yes` need no quotes."""

    yaml_implicit_resolvers: dict = {}  # noqa: RUF012


def to_yaml(model: Model) -> str:
    """A model that reads a dataset still needs it. A P-Lingua file's params are already worked in."""
    converted = is_converted(model.sources[0])
    if converted:
        _refuse_what_would_change(model)
    neurons = _short_neurons(model)
    rules = neurons.as_written(model.rules) if neurons else model.rules
    opened = {entry.rule.home.head for entry in rules if isinstance(entry, Firing)}
    defaults = asdict(Semantics())
    document = _present(
        format="1",
        name=model.name,
        description=model.description,
        params={} if converted else {name: _param(model, name) for name in param_names(model)},
        requires=list(map(_claim, model.requires)),
        semantics={key: value for key, value in asdict(model.semantics).items() if value != defaults[key]},
        cells=[_cell(family, neurons, opened) for family in model.cells],
        environment=_present(
            unlimited=model.unlimited.written and format_terms(model.unlimited.written),
            objects=model.environment and format_terms(model.environment),
        ),
    )
    if model.channels is not None:
        document["channels"] = list(map(_channel, model.channels))
    document |= _present(
        synapses=list(map(_synapse, model.synapse_families)),
        output=format_pattern(model.output),
        answer=model.answer and format_terms(model.answer.written),
        rules=[_rule(rule, number) for number, rule in enumerate(rules, 1)],
        priorities=[f"{higher} > {lower}" for higher, lower in model.priorities],
        claims=list(map(_claim, model.claims)),
        view=list(map(_view, model.view)),
        peak_objects=_optional(model.peak_expression),
    )
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def param_names(model: Model) -> list[str]:
    """Those that an outline lacks, such as the size of the data, then those with a value."""
    return [*(name for name in model.missing if name != "data"), *model.params]


def _present(**entries: Any) -> dict[str, Any]:
    """Without the empty ones; a key that is a Python keyword ends in `_`."""
    return {key.rstrip("_"): value for key, value in entries.items() if value}


def _optional(expression: Expression | None) -> str | None:
    return format_expression(expression) if expression else None


def _param(model: Model, name: str) -> str:
    written, value = model.param_expressions.get(name), model.params.get(name)
    if written is not None and not isinstance(written, Text):
        return format_expression(written)
    if not isinstance(value, str):
        return REQUIRED if value is None else format_value(value)
    is_plain = WORD.fullmatch(value) and {*value.split("-")}.isdisjoint(
        [*param_names(model), "inf", "data", REQUIRED]
    )
    return value if is_plain else format_expression(Text(value))


def _short_neurons(model: Model) -> NeuronForm | None:
    """None unless `spike`, `delay` and `train` would be read back as the same rules."""
    form = neuron_form(model, param_names(model))
    if form is None:
        return None
    firings = [entry for entry in form.as_written(model.rules) if isinstance(entry, Firing)]
    letters = {
        item.pattern.name for rule, _ in firings for item in counted_in(rule.takes) if not item.pattern.fields
    }
    keeps_time = form.input_letters or any(delay for _, delay in firings)
    if keeps_time and model.semantics.mode not in ("maximal", "flat"):
        return None
    for rule, _ in firings:
        if not beyond_exactness(rule)[0] and not guard_counts(rule):
            return None
    return form if {*form.input_letters.values()} <= {train_letter(letters)} else None


def _cell(
    family: CellFamily, neurons: NeuronForm | None, opened: set[Head], depth: int = 1
) -> dict[str, Any]:
    if 2 * depth >= MAX_NESTING:
        raise ModelError(f"A rule file cannot list cells inside one another {depth} deep.")
    source = neurons and neurons.input_of(family)
    family = source.family if source else family
    state = None if family.state == OPEN and family.label.head in opened else family.state
    return _present(
        label=format_pattern(family.label),
        for_=format_ranges(family.ranges),
        parent=family.parent and format_pattern(family.parent),
        state=state and format_pattern(state),
        objects=family.objects and format_terms(family.objects),
        train=source and format_expression(source.train),
        cells=[_cell(child, neurons, opened, depth + 1) for child in family.children],
    )


def _synapse(family: SynapseFamily) -> dict[str, Any]:
    return _present(
        from_=format_pattern(family.source),
        to=format_pattern(family.target),
        weight=_optional(family.weight),
        output=family.output and _output_name(family.output),
        for_=format_ranges(family.ranges),
    )


def _output_name(output: Pattern) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*|[0-9]+", output.name)
    return format_pattern(output) if is_plain or output.fields else format_expression(Text(output.name))


def _channel(family: ChannelFamily) -> dict[str, Any]:
    return _present(
        from_=format_pattern(family.source),
        to=format_pattern(family.target),
        state=family.state and format_pattern(family.state),
        for_=format_ranges(family.ranges),
    )


def _rule(rule: Rule | Firing, number: int) -> dict[str, Any]:
    entry = _spike(*rule) if isinstance(rule, Firing) else _sending(rule)
    if entry["name"] == f"rule {number}":
        del entry["name"]
    return entry


def _spike(rule: Rule, delay: Expression | None) -> dict[str, Any]:
    is_exact, rest = beyond_exactness(rule)
    if is_exact and not guard_counts(shorter := replace(rule, guard=rest)):
        rule = shorter
    return _as_kind("spike", replace(rule, makes=rule.sends, sends=())) | _present(delay=_optional(delay))


def _sending(rule: Rule) -> dict[str, Any]:
    """With `send_in` or `send_out`, if its objects only cross its own membrane."""
    parent = rule.parent
    if rule.kind != "evolve" or parent is None:
        return rule_entry(rule)

    def leaving(rest: Relative) -> Rule:
        return replace(rule, parent=None if rest == Relative() else rest)

    # Only a rule without an arrow can deliver what a `_` matched.
    if any(map(ANONYMOUS.fullmatch, names_in(rule.makes))):
        moving = leaving(replace(parent, takes=parent.takes[len(rule.makes) :]))
        return _as_kind("send_in", moving) | {"send_in": format_terms(rule.makes)}
    if any(map(ANONYMOUS.fullmatch, names_in(parent.makes))):
        moving = leaving(replace(parent, makes=parent.makes[len(rule.takes) :]))
        return _as_kind("send_out", moving) | {"send_out": format_terms(rule.takes)}
    bare = leaving(replace(parent, takes=(), makes=()))
    if rule.takes and not (rule.makes or parent.takes):
        return _as_kind("send_out", replace(bare, makes=parent.makes))
    if parent.takes and not (rule.takes or parent.makes):
        return _as_kind("send_in", replace(bare, takes=parent.takes))
    return rule_entry(rule)


def _as_kind(kind: str, evolution: Rule) -> dict[str, Any]:
    return {kind if key == "evolve" else key: value for key, value in rule_entry(evolution).items()}


def _claim(claim: Claim) -> dict[str, Any]:
    return _present(
        says=claim.says, **{claim.kind: format_expression(claim.holds)}, when=_optional(claim.when)
    )


def _view(view: PointView) -> dict[str, Any]:
    return _present(
        object=format_pattern(view.object),
        cell=view.cell and format_pattern(view.cell),
        **{key: _optional(getattr(view, key)) for key in ("point", "at", "group", "link")},
        mark=view.mark and "true",
    )


def _refuse_what_would_change(model: Model) -> None:
    """Some things that P-Lingua can say mean something else in a rule file, or nothing."""
    multisets = [
        model.unlimited.written,
        *(cell.objects for cell, _ in all_families(model.cells)),
        *map(object_terms, model.rules),
    ]
    names = {counted.pattern.name for terms in multisets for counted in counted_in(terms)}
    labels = {cell.label.name for cell, _ in all_families(model.cells)}
    labels |= {label.name for rule in model.rules for label in labels_and_states(rule)}
    unreadable = {name for name in names | labels if not re.fullmatch(f"{NAME}|[0-9]+|[+-]", name)}
    if refused := sorted(unreadable | names & RESERVED_NAMES | labels & {"_", "λ"}):
        raise ModelError(f"A rule file cannot use the name {refused[0]}.", hint="Rename it in the .pli file.")
    first = next((rule.first for rule in model.rules if rule.kind == "separate"), None)
    if first is not None:
        bare = {term.name for term in first.terms if not term.fields}
        objects = model.unlimited.terms.union(*(cell.objects for cell in model.initial.cells))
        if split := sorted({term.name for term in objects if term.name in bare and term not in first}):
            message = (
                f"In a rule file, {split[0]} in the first alphabet stands for every {split[0]}{{...}} too."
            )
            raise ModelError(message, hint="Rename one of the two in the .pli file.")
