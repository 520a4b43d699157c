"""The values of the params: defaults, overrides, and the order in which they depend on each other."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from numbers import Real
from typing import Any

from psystem.errors import ModelError
from psystem.language.checks.scope import Given, Scope
from psystem.language.evaluation.evaluator import Evaluator
from psystem.language.notation.expression_parser import KEYWORDS
from psystem.language.notation.parser import Parser, parse
from psystem.language.notation.tokens import NAME, Snippet
from psystem.limits import Limits
from psystem.model.model import Param
from psystem.model.syntax import Expression, Name, Number, Range, Text, Vector
from psystem.model.terms import LARGEST_NUMBER_HINT, MAX_COMPUTED_COUNT
from psystem.model.tree import names_in, walk
from psystem.text.wording import choices, listing, shortened

WORD = re.compile(rf"{NAME}(?:-{NAME})*")
PHRASE = re.compile(r"\w+(?: \w+)+")
REQUIRED = "required"


class MissingInputError(ModelError):
    """The model needs a dataset or a param that was not given."""


def parse_param(name: str, snippet: Snippet, names: Collection[str]) -> Expression | None:
    """An expression, or text if it is one word that names nothing else; None for `required`."""
    word = snippet.text.strip()
    if word == REQUIRED:
        return None
    if (
        WORD.fullmatch(word)
        and word not in ("inf", "data")
        and (word == name or not any(part in names for part in word.split("-")))
    ):
        return Text(word)
    before = snippet.source.text[snippet.places[0] - 1 : snippet.places[0]]
    if before in ("'", '"') and PHRASE.fullmatch(word) and KEYWORDS.isdisjoint(word.split()):
        return Text(word)  # YAML has taken the quotes off
    return parse(snippet, Parser.expression)


def resolve_params(
    defaults: Mapping[str, Expression | None],
    overrides: Mapping[str, Any] | None,
    data: Any = None,
    limits: Limits = Limits(),
    *,
    partial: bool = False,
) -> dict[str, Param]:
    """The value of each param. A default of None is required.

    With `partial`, params that lack a value or the dataset are left out instead of refused.
    """
    expressions = dict(defaults)
    for name, given in (overrides or {}).items():
        if name not in defaults:
            raise ModelError(f"This model has no param {name}.", hint=choices(str(name), defaults, "params"))
        expressions[name] = _override(name, given, defaults)
    if not partial and (missing := [name for name, value in expressions.items() if value is None]):
        options = " ".join(f"-p {name}=VALUE" for name in missing)
        raise MissingInputError(f"This model needs a value for {listing(missing)}.", hint=f"Add {options}.")
    values: dict[str, Param] = {}
    known: dict[str, Param | None] = dict.fromkeys(expressions)
    evaluator = Evaluator(values, data=data, limits=limits)
    evaluator.spent = 0
    uses = {name: _free_names(value) & expressions.keys() for name, value in expressions.items() if value}
    for name in _in_order(uses, expressions):
        if (expression := expressions[name]) is None:
            continue
        scope = Scope(Given(known, limits), f"the param {name}", at_load=True, data="size")
        scope.check(expression)
        lacks_data = scope.data_use is not None and data is None
        if lacks_data and not partial:
            raise missing_data(scope)
        if not lacks_data and uses[name] <= values.keys():
            values[name] = known[name] = evaluator.value(expression)
    return {name: values[name] for name in expressions if name in values}


def param_to_json(value: Param) -> Any:
    if isinstance(value, tuple):
        return list(map(param_to_json, value))
    if isinstance(value, str) or math.isinf(value):
        return str(value)  # JSON has no infinity
    return int(value) if float(value).is_integer() and abs(value) <= MAX_COMPUTED_COUNT else value


def missing_data(scope: Scope) -> MissingInputError:
    span = scope.data_use.span if scope.data_use else None
    return MissingInputError("this model needs a dataset", span, "Give one with --data FILE.")


def _free_names(expression: Expression) -> set[str]:
    return names_in(expression) - {node.index for node in walk(expression) if isinstance(node, Range)}


def _in_order(uses: dict[str, set[str]], expressions: Mapping[str, Expression | None]) -> list[str]:
    try:
        return list(TopologicalSorter({name: sorted(used) for name, used in uses.items()}).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        first = expressions[cycle[0]]
        message = f"a param is defined by itself: {' uses '.join(cycle)}"
        raise ModelError(message, first.span if first else None, "Give one of them a value.") from None


def _override(name: str, given: Any, defaults: Mapping[str, Expression | None]) -> Expression | None:
    if isinstance(given, str):
        is_text = isinstance(defaults[name], Text)
        try:
            value = parse_param(name, Snippet.of(given, f"-p {name}"), () if is_text else defaults)
        except ModelError:
            if not is_text:
                raise
            return Text(given)
        return Text(value.name) if is_text and isinstance(value, Name) else value
    if hasattr(given, "tolist"):  # NumPy's arrays and scalars
        given = given.tolist()
    if isinstance(given, Iterable) and (items := [_number(name, item) for item in given]):
        return Vector(tuple(items))
    return _number(name, given)


def _number(name: str, given: Any) -> Number:
    try:
        if isinstance(given, Real) and not math.isnan(given):
            return Number(float(given))
    except OverflowError:
        raise ModelError(f"The param {name} is too large.", hint=LARGEST_NUMBER_HINT) from None
    hint = "A param is a number, a list of numbers, or text."
    raise ModelError(f"The param {name} cannot be {shortened(repr(given))}.", hint=hint)
