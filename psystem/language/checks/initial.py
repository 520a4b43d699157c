"""Expands the families of cells and channels into the initial configuration."""

from collections.abc import Iterable
from itertools import islice

from psystem.errors import LimitError, ModelError
from psystem.language.evaluation.evaluator import NO_BINDINGS, Evaluator
from psystem.language.evaluation.operations import EvaluationError, show
from psystem.language.evaluation.range_sizes import least_size
from psystem.limits import Limits, available_memory
from psystem.model.configuration import Cell, Channel, Configuration
from psystem.model.model import CellFamily, ChannelFamily, Model
from psystem.model.syntax import Each, Range, Terms
from psystem.model.terms import Multiset, Term, bare_tuple
from psystem.model.tree import counted_in, names_in

BYTES_EACH = 150
"""About the least that Python takes for a cell, a channel, or an object with a field."""
SURELY_FITS = 100_000_000


def initial_configuration(model: Model, evaluator: Evaluator) -> Configuration:
    _refuse_too_many_cells(model, evaluator.limits)
    _refuse_too_much_memory(model, evaluator)
    cells: list[Cell] = []
    shared: dict[Terms, Multiset] = {}  # a generated file lists many cells with the same contents
    for family in model.cells:
        if family.ranges or family.label.fields or len(cells) == evaluator.limits.cells:
            _add_cells(family, evaluator, cells)
            continue
        if (objects := shared.get(family.objects)) is None:
            objects = shared[family.objects] = evaluator.multiset(family.objects)
        cells.append(Cell(len(cells) + 1, Term(family.label.name), objects))
    counted = evaluator.multiset(model.environment)
    environment = {term: count for term, count in counted.items() if term not in model.unlimited}
    return Configuration(tuple(cells), environment, _channels(model.channels or (), evaluator))


def objects_vary(family: CellFamily) -> bool:
    """Whether the cells of a family hold different objects."""
    return bool(family.ranges) and not names_in(family.objects).isdisjoint(
        item.index for item in family.ranges
    )


def _refuse_too_many_cells(model: Model, limits: Limits) -> None:
    """Count before making any."""
    evaluator = Evaluator(model.params, data=model.data, limits=limits)
    evaluator.spent, room = 0, limits.cells
    for family in model.cells:
        size = least_size(family.ranges, evaluator) if family.ranges else 1
        if family.ranges and family.ranges[-1].condition and size > room:
            evaluator.require_room(size, family.ranges[0])
            size = sum(1 for _ in islice(evaluator.expand(family.ranges, NO_BINDINGS), room + 1))
        elif family.ranges and family.ranges[-1].condition:
            continue
        room -= size
        if room < 0:
            raise _too_many_cells(family, limits)


def _least_objects(terms: Terms, ranges: tuple[Range, ...], evaluator: Evaluator) -> int:
    """How many distinct objects the terms surely make, over all members of a family."""
    total = 0
    for item in terms:
        own = item.ranges if isinstance(item, Each) else ()
        if not own or names_in(counted_in((item,))) >= {inner.index for inner in own}:
            total += _least_members(ranges + own, evaluator)
    return total


def _least_members(ranges: tuple[Range, ...], evaluator: Evaluator) -> int:
    if not ranges:
        return 1
    size = least_size(ranges, evaluator)
    evaluator.require_room(size, ranges[0])
    return 0 if ranges[-1].condition else size


def _refuse_too_much_memory(model: Model, evaluator: Evaluator) -> None:
    things = _least_objects(model.environment, (), evaluator)
    things += sum(_least_members(channel.ranges, evaluator) for channel in model.channels or ())
    for family in model.cells:
        things += _least_members(family.ranges, evaluator)
        things += _least_objects(family.objects, family.ranges if objects_vary(family) else (), evaluator)
    needed = things * BYTES_EACH
    if needed > SURELY_FITS and needed > (room := evaluator.limits.memory or available_memory()):
        message = f"The initial configuration needs over {needed / 1e9:.1f} GB, and has {room / 1e9:.1f} GB."
        raise LimitError(message, hint="Use a smaller model or dataset, or lift the limit with --max-memory.")


def _too_many_cells(family: CellFamily, limits: Limits) -> LimitError:
    span = family.ranges[0].span if family.ranges else family.label.span
    hint = "Use a smaller family, or lift the limit with --max-cells (and --max-expansion for its ranges)."
    return LimitError(f"this model starts with more than {limits.cells:,} cells", span, hint)


def _add_cells(family: CellFamily, evaluator: Evaluator, cells: list[Cell]) -> None:
    varies, most = objects_vary(family), evaluator.limits.cells
    make_label, make_objects = evaluator.term_maker(family.label), evaluator.multiset_maker(family.objects)
    objects: Multiset | None = None
    for number, bindings in enumerate(evaluator.expand(family.ranges, NO_BINDINGS), len(cells) + 1):
        if number > most:
            raise _too_many_cells(family, evaluator.limits)
        try:
            if varies or objects is None:
                objects = make_objects(bindings)
            cells.append(bare_tuple(Cell, (number, make_label(bindings), objects)))
        except EvaluationError as error:
            where = "".join(f", for {index} = {show(value)}" for index, value in bindings.items())
            raise EvaluationError(error.message + where, error.span, error.hint) from None


def _channels(families: Iterable[ChannelFamily], evaluator: Evaluator) -> tuple[Channel, ...]:
    """A channel works both ways, so one that is declared again, either way round, counts once."""
    channels: dict[tuple[Term, Term], Channel] = {}
    for family in families:
        make_source, make_target = evaluator.term_maker(family.source), evaluator.term_maker(family.target)
        make_state = evaluator.term_maker(family.state) if family.state else lambda _: None
        for bindings in evaluator.expand(family.ranges, NO_BINDINGS):
            source, target, state = channel = Channel(
                make_source(bindings), make_target(bindings), make_state(bindings)
            )
            known = channels.get((target, source)) or channels.setdefault((source, target), channel)
            if known.state != state:
                message = (
                    f"the channel between {source} and {target} is declared twice, with different states"
                )
                raise ModelError(message, family.source.span, "A channel works both ways; declare it once.")
    return tuple(channels.values())
