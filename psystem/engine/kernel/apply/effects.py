"""Work out what the chosen applications take and make, and post it to the lanes that own the cells.

The configuration is only read, so an application that fails leaves it whole.
"""

from psystem.engine.kernel.apply.costs import count_application
from psystem.engine.kernel.apply.journal import record_application
from psystem.engine.kernel.codes import UNLIMITED, Fault
from psystem.engine.kernel.layout import (
    OWNER_SLOTS,
    Bag,
    Cell,
    Engine,
    Fate,
    Instance,
    Kind,
    Lane,
    Mailbox,
    Product,
    Row,
    Search,
    Take,
)
from psystem.engine.kernel.match.offers import end_of_takes, first_take
from psystem.engine.kernel.support.buffers import (
    batch_at,
    batch_count,
    clear,
    enqueue,
    extend,
    finish_batch,
    length_of,
)
from psystem.engine.kernel.support.faults import fail, fail_on
from psystem.engine.kernel.support.plans import run_plan
from psystem.engine.native.machine import compiled, high_product, inlined, likely, low_product, operation
from psystem.engine.native.pointers import each, size_of


@inlined
def _mailbox(lane: Lane, cell: Cell) -> Mailbox:
    engine = lane.engine
    if engine.owners == 1:
        return lane.mailboxes
    return lane.mailboxes + engine.owner_of[cell.address >> engine.owner_shift & (OWNER_SLOTS - 1)]


@inlined
def _post_take(lane: Lane, cell: Cell, bag: Bag, row: Row, amount: int) -> None:
    """With an amount of 0, the row is to be matched again if anything is left of it."""
    take = Take(enqueue(lane, _mailbox(lane, cell).takes, size_of(Take)))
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


@inlined
def _start_product(lane: Lane, product: Product, cell: Cell, kind: Kind, amount: int) -> Product:
    count = low_product(amount, lane.instance.times)
    if amount != 1 and (high_product(amount, lane.instance.times) or count < 0 or count == UNLIMITED):
        lane.cell = lane.instance.home
        fail(lane, Fault.OVERFLOW, kind.number)
    product.cell, product.kind, product.count = cell, kind, count
    return product


@operation
def new_product(lane: Lane, cell: Cell, kind: Kind, amount: int, arity: int) -> Product:
    product = Product(enqueue(lane, _mailbox(lane, cell).products, size_of(Product) + arity))
    return _start_product(lane, product, cell, kind, amount)


@operation
def new_legacy(lane: Lane, daughter: int, kind: Kind, amount: int, arity: int) -> Product:
    """An object or a label that a cell gets as it meets its fate."""
    product = Product(extend(lane, lane.fates, size_of(Product) + arity))
    return _start_product(lane, product, Cell(daughter), kind, amount)


@operation
def set_field(product: Product, position: int, value: int) -> None:
    product.fields[position] = value


@compiled
def _run_unusual(lane: Lane, instance: Instance) -> None:
    """An application that fails, is recorded, or changes its cell."""
    if instance.problem:
        fail_on(lane, instance.problem, Fault.NONE, 0)
    journal_place = 0
    if lane.engine.recording:
        journal_place = record_application(lane, instance)
        mark = Product(enqueue(lane, lane.mailboxes.products, size_of(Product)))
        mark.cell, mark.kind, mark.count = instance.home, Kind(0), lane.serial
    start = length_of(lane.fates)
    if instance.rule.change:
        extend(lane, lane.fates, size_of(Fate))
    run_plan(lane, instance.rule.effects)
    if instance.rule.change:
        fate = Fate(lane.fates.start + start)
        fate.length, fate.cell, fate.rule = length_of(lane.fates) - start, instance.home, instance.rule
        fate.partner, fate.serial, fate.journal_place = Cell(0), lane.serial, journal_place


@inlined
def _post_instance(lane: Lane, instance: Instance) -> None:
    rule, times = instance.rule, instance.times
    if likely(times > 0):
        lane.rule, lane.instance = rule, instance
        count_application(lane, instance)
        if likely((instance.problem | rule.change | lane.engine.recording) == 0):
            run_plan(lane, rule.effects)
        else:
            _run_unusual(lane, instance)
        take, end = first_take(instance), end_of_takes(instance)
        while take < end:
            if take.amount:
                _post_take(lane, take.cell, take.bag, take.row, take.amount * times)
            take += 1
    if rule.revisits and times >= 0:
        anchor = first_take(instance)
        _post_take(lane, anchor.cell, anchor.bag, anchor.row, 0)


@compiled
def post_effects(lane: Lane, engine: Engine) -> None:
    for number in range(batch_count(lane.instances)):
        batch = batch_at(lane.instances, number)
        for instance in each(Instance, batch):
            _post_instance(lane, instance)
        finish_batch(lane, lane.instances, batch)
    lane.instance = Instance(0)
    for search in each(Search, lane.searches):
        if search.has_offered and search.trigger.rule.revisits and not search.is_dropped:
            _post_take(lane, search.bag.cell, search.bag, search.row, 0)
    clear(lane, lane.searches)
