"""Work out what the chosen applications take and make, and post it to the lanes that own the cells.

The configuration is only read, so an application that fails leaves it whole.
"""

from psystem.engine.kernel.apply.costs import count_application, warm_tally
from psystem.engine.kernel.apply.journal import record_application
from psystem.engine.kernel.codes import UNLIMITED, CellChange, Fault
from psystem.engine.kernel.layout import (
    MOST_DISTRICTS,
    Bag,
    Cell,
    Engine,
    Fate,
    Instance,
    Kind,
    Lane,
    Mailbox,
    Product,
    Renewal,
    Row,
    Search,
    Take,
)
from psystem.engine.kernel.match.offers import end_of_takes, first_take, instance_code
from psystem.engine.kernel.support.buffers import (
    clear,
    enqueue,
    extend,
    finish_batch,
    first_batch,
    has_many_rules,
    is_empty,
    is_worth_warming,
    length_of,
    warm_record,
)
from psystem.engine.kernel.support.faults import fail, fail_on
from psystem.engine.kernel.support.plans import run_plan
from psystem.engine.kernel.tissue.wiring import warm_synapses
from psystem.engine.native.machine import (
    compiled,
    high_product,
    inlined,
    likely,
    low_product,
    operation,
    prefetch,
)
from psystem.engine.native.pointers import Buffer, Words, each, size_of


@inlined
def mailbox_of(lane: Lane, cell: Cell) -> Mailbox:
    engine = lane.engine
    if engine.districts == 1:
        return lane.mailboxes
    return lane.mailboxes + engine.district_of[cell.address >> engine.district_shift & (MOST_DISTRICTS - 1)]


@inlined
def _post_take(lane: Lane, cell: Cell, bag: Bag, row: Row, amount: int) -> None:
    """With an amount of 0, the row is to be matched again if anything is left of it."""
    take = Take(enqueue(lane, mailbox_of(lane, cell).takes, size_of(Take)))
    take.row, take.bag, take.cell, take.amount = row, bag, cell, amount


@operation
def instance_home(lane: Lane) -> Cell:
    return lane.instance.home


@operation
def instance_other(lane: Lane) -> Cell:
    return lane.instance.other


@operation
def instance_variable(lane: Lane, position: int) -> int:
    return lane.instance.variables[position]


@operation
def instance_child(lane: Lane, position: int) -> Cell:
    return Cell(lane.instance.variables[position])


@inlined
def multiplied(lane: Lane, times: int, amount: int, kind: Kind) -> int:
    count = low_product(amount, times)
    if amount != 1 and (high_product(amount, times) or count < 0 or count == UNLIMITED):
        lane.cell = lane.instance.home
        fail(lane, Fault.OVERFLOW, kind.number)
    return count


@inlined
def start_product(lane: Lane, product: Product, cell: Cell, kind: Kind, amount: int) -> Product:
    product.cell, product.kind, product.count = (
        cell,
        kind,
        multiplied(lane, lane.instance.times, amount, kind),
    )
    return product


@operation
def new_product(lane: Lane, cell: Cell, kind: Kind, amount: int, arity: int) -> Product:
    product = Product(enqueue(lane, mailbox_of(lane, cell).products, size_of(Product) + arity))
    return start_product(lane, product, cell, kind, amount)


@operation
def new_renewal(lane: Lane, offset: int, kind: Kind, amount: int, arity: int) -> Product:
    """In place of the instance's Take at that offset, which has the same kind and amount."""
    take = Take(lane.instance.variables + offset)
    renewal = Renewal(enqueue(lane, mailbox_of(lane, take.cell).renewals, size_of(Renewal) + arity))
    renewal.row, renewal.bag, renewal.serial, take.amount = take.row, take.bag, lane.serial, 0
    product = renewal.product
    product.cell, product.kind, product.count = take.cell, kind, amount * lane.instance.times
    return product


@operation
def new_fate(lane: Lane, change: int) -> None:
    instance, lane.open_fate = lane.instance, length_of(lane.fates)
    fate = Fate(extend(lane, lane.fates, size_of(Fate)))
    fate.length, fate.change, fate.cell, fate.rule = size_of(Fate), change, instance.home, instance.rule
    fate.partner = fate.guardian = Cell(0)
    fate.times, fate.serial, fate.journal_place = instance.times, lane.serial, lane.journal_place


@operation
def new_creation(lane: Lane, position: int) -> None:
    """For that one of the rule's new cells."""
    new_fate(lane, CellChange.CREATE)
    Fate(lane.fates.start + lane.open_fate).code = instance_code(position, lane.instance)


@operation
def new_legacy(lane: Lane, daughter: int, kind: Kind, amount: int, arity: int) -> Product:
    """An object, a state or a label that a cell gets from the last fate."""
    product = Product(extend(lane, lane.fates, size_of(Product) + arity))
    product.cell, product.kind, product.count = Cell(daughter), kind, amount
    Fate(lane.fates.start + lane.open_fate).length += size_of(Product) + arity
    return product


@operation
def set_field(product: Product, position: int, value: int) -> None:
    product.fields[position] = value


@compiled
def _note_unusual(lane: Lane, instance: Instance) -> None:
    """An application that fails, or is recorded."""
    if instance.problem:
        fail_on(lane, instance.problem, Fault.NONE, 0)
    lane.journal_place = record_application(lane, instance)
    mark = Product(enqueue(lane, lane.mailboxes.products, size_of(Product)))
    mark.cell, mark.kind, mark.count = instance.home, Kind(0), lane.serial


@inlined
def _post_instance(lane: Lane, instance: Instance) -> None:
    rule, times = instance.rule, instance.times
    if likely(times > 0):
        lane.rule, lane.instance = rule, instance
        count_application(lane, instance)
        if not likely((instance.problem | lane.engine.recording) == 0):
            _note_unusual(lane, instance)
        run_plan(lane, rule.effects)
        take, end = first_take(instance), end_of_takes(instance)
        while take < end:
            if take.amount:
                _post_take(lane, take.cell, take.bag, take.row, take.amount * times)
            take += 1
    if rule.revisits and times >= 0:
        anchor = first_take(instance)
        _post_take(lane, anchor.cell, anchor.bag, anchor.row, 0)


@compiled
def _revisit_searches(lane: Lane) -> None:
    for search in each(Search, lane.searches):
        if search.has_offered and search.trigger.rule.revisits and not search.is_dropped:
            _post_take(lane, search.bag.cell, search.bag, search.row, 0)
    clear(lane, lane.searches)


@compiled
def _warm_rules(lane: Lane, batch: Buffer) -> None:
    for instance in each(Instance, batch):
        warm_record(Words(instance.rule))
    for instance in each(Instance, batch):
        warm_tally(lane, instance.rule)
        prefetch(instance.rule.constants)


@compiled
def post_effects(lane: Lane, engine: Engine) -> None:
    batch = first_batch(lane.instances)
    while batch:
        if has_many_rules(engine) and is_worth_warming(lane, batch.start, batch.end):
            _warm_rules(lane, batch)
        if not likely(engine.synapses.used == 0) and is_worth_warming(lane, batch.start, batch.end):
            warm_synapses(lane, batch)
        for instance in each(Instance, batch):
            _post_instance(lane, instance)
        batch = finish_batch(lane, lane.instances, batch)
    lane.instance = Instance(0)
    if not likely(is_empty(lane.searches)):
        _revisit_searches(lane)
