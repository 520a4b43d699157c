"""A Model as one YAML rule file, with its includes merged and its families unexpanded."""

from dataclasses import asdict
from typing import Any

import yaml

from psystem.errors import ModelError
from psystem.language.checks.params import REQUIRED, WORD
from psystem.language.notation.printer import (
    format_expression,
    format_pattern,
    format_ranges,
    format_terms,
    rule_entry,
)
from psystem.language.sources import is_plingua
from psystem.model.model import CellFamily, ChannelFamily, Claim, Model, PointView, Rule, Semantics
from psystem.model.syntax import Expression, Text
from psystem.model.terms import format_value
from psystem.model.tree import counted_in, object_terms

RESERVED_NAMES = frozenset(("_", "λ", "each", "for"))


class _Dumper(yaml.CSafeDumper):
    """Rule files read every scalar as text, so `1` and `yes` need no quotes."""

    yaml_implicit_resolvers: dict = {}  # noqa: RUF012


def to_yaml(model: Model) -> str:
    """A model that reads a dataset still needs it. A P-Lingua file's params are already worked in."""
    converted = is_plingua(model.sources[0].path)
    if converted:
        _refuse_what_would_change(model)
    defaults = asdict(Semantics())
    document = _present(
        format="1",
        name=model.name,
        description=model.description,
        params={} if converted else {name: _param(model, name) for name in param_names(model)},
        requires=list(map(_claim, model.requires)),
        semantics={key: value for key, value in asdict(model.semantics).items() if value != defaults[key]},
        cells=list(map(_cell, model.cells)),
        environment=_present(
            unlimited=model.unlimited.written and format_terms(model.unlimited.written),
            objects=model.environment and format_terms(model.environment),
        ),
    )
    if model.channels is not None:
        document["channels"] = list(map(_channel, model.channels))
    document |= _present(
        output=format_pattern(model.output),
        answer=model.answer and format_terms(model.answer.written),
        rules=[_rule(rule, number) for number, rule in enumerate(model.rules, 1)],
        priorities=[f"{higher} > {lower}" for higher, lower in model.priorities],
        claims=list(map(_claim, model.claims)),
        view=list(map(_view, model.view)),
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


def _cell(family: CellFamily) -> dict[str, Any]:
    objects = family.objects and format_terms(family.objects)
    return _present(label=format_pattern(family.label), for_=format_ranges(family.ranges), objects=objects)


def _channel(family: ChannelFamily) -> dict[str, Any]:
    return _present(
        from_=format_pattern(family.source),
        to=format_pattern(family.target),
        state=family.state and format_pattern(family.state),
        for_=format_ranges(family.ranges),
    )


def _rule(rule: Rule, number: int) -> dict[str, Any]:
    entry = rule_entry(rule)
    if rule.name == f"rule {number}":
        del entry["name"]
    return entry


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
    """Two things that P-Lingua can say mean something else in a rule file."""
    multisets = [
        model.unlimited.written,
        *(cell.objects for cell in model.cells),
        *map(object_terms, model.rules),
    ]
    heads = {counted.pattern.head for terms in multisets for counted in counted_in(terms)}
    names = {head.name for head in heads}
    names |= {cell.label.name for cell in model.cells} & {"_", "λ"}
    if reserved := sorted(names & RESERVED_NAMES):
        raise ModelError(
            f"A rule file cannot use the name {reserved[0]}.", hint="Rename it in the .pli file."
        )
    first = next((rule.first for rule in model.rules if rule.kind == "separate"), None)
    if first is not None:
        bare = {term.name for term in first.terms if not term.fields}
        objects = model.unlimited.terms.union(*(cell.objects for cell in model.initial.cells))
        if split := sorted({term.name for term in objects if term.name in bare and term not in first}):
            message = (
                f"In a rule file, {split[0]} in the first alphabet stands for every {split[0]}{{...}} too."
            )
            raise ModelError(message, hint="Rename one of the two in the .pli file.")
