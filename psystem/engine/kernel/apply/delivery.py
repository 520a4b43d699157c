"""Take objects out of cells and put objects in. Each lane does so for the cells that it owns."""

from psystem.engine.kernel.apply.costs import count_objects
from psystem.engine.kernel.apply.journal import record_change
from psystem.engine.kernel.codes import KEYED_FIELDS, LARGEST_TAME, UNLIMITED, Event, Fault, Heed
from psystem.engine.kernel.layout import Bag, Cell, Engine, Kind, Lane, Product, Renewal, Row, Take
from psystem.engine.kernel.support.buffers import (
    clear,
    extend,
    finish_batch,
    first_batch,
    is_empty,
    is_worth_warming,
    length_of,
    push,
)
from psystem.engine.kernel.support.faults import fail
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.tissue.arithmetic import is_whole
from psystem.engine.kernel.tissue.bags import NOWHERE, find_row, occupy, take_vacancy, vacate
from psystem.engine.kernel.tissue.cells import (
    NO_KEY,
    bag_in_slot,
    bag_of,
    bag_to_fill,
    cell_of_label,
    filed_bag,
    note_absent,
    warm,
)
from psystem.engine.kernel.tissue.places import fields_of, position_of
from psystem.engine.kernel.tissue.pools import free_pool
from psystem.engine.kernel.tissue.reshaping import is_thin, make_room, pack
from psystem.engine.kernel.tissue.rows import count_of, is_live, set_header, stamp_of
from psystem.engine.kernel.tissue.stamps import list_again, note_change, note_fresh, restamp
from psystem.engine.kernel.tissue.vectors import same_words
from psystem.engine.native.machine import (
    as_float,
    atomic_or,
    compiled,
    inlined,
    likely,
    prefetch,
    prefetch_to_write,
)
from psystem.engine.native.pointers import Buffer, Words, each, size_of


@compiled
def _drop_pools(lane: Lane, bag: Bag) -> None:
    while bag.extras.pools:
        bag.extras.pools = free_pool(lane, bag.extras.pools)


@compiled
def _heed(lane: Lane, reasons: int, event: int, bag: Bag, row: Row, change: int) -> None:
    if reasons >> Heed.AWAITED & 1:
        note_change(lane, event, bag, row)
    if reasons >> Heed.COUNTED & 1:
        if bag.extras and bag.extras.copies:
            bag.extras.copies = bag.extras.copies + change if change < UNLIMITED - bag.extras.copies else 0
        pulse = bag_of(bag.cell, lane.engine.pulse)
        if pulse and pulse.live:
            restamp(lane, pulse, Row(pulse.rows))


@inlined
def remove(lane: Lane, cell: Cell, bag: Bag, row: Row, amount: int) -> None:
    """No row moves, until `shrink_thin_bags`."""
    kind, left = bag.kind, count_of(row) - amount
    if not likely(kind.on_departure == 0):
        _heed(lane, kind.on_departure, Event.DEPARTURE, bag, row, -amount)
    set_header(lane, row, left, stamp_of(row))
    count_objects(lane, -amount * kind.is_object)
    if left == 0:
        vacate(bag, row)
        lane.rows -= 1
        if bag.live == 0:
            note_absent(lane, cell, kind)
            if bag.extras:
                _drop_pools(lane, bag)
        if not likely(not is_thin(bag, bag.live)) and (bag.live == 0 or not is_thin(bag, bag.live + 1)):
            push(lane, lane.thin_bags, cell.address)
            push(lane, lane.thin_bags, kind.address)


@compiled
def shrink_thin_bags(lane: Lane) -> None:
    """Those that were not filled again. An empty bag may have been freed, so each is looked up."""
    for offset in range(0, length_of(lane.thin_bags), 2):
        bag = filed_bag(Cell(lane.thin_bags.start[offset]), Kind(lane.thin_bags.start[offset + 1]))
        if bag and is_thin(bag, bag.live):
            pack(lane, bag)
            list_again(lane, bag)
    clear(lane, lane.thin_bags)


@compiled
def _note_wild_fields(lane: Lane, kind: Kind, fields: Words) -> None:
    for position in range(min(kind.arity - kind.is_label, KEYED_FIELDS)):
        value = as_float(fields[position])
        if not (kind.wild[0] >> position & 1 or (is_whole(value) and abs(value) <= LARGEST_TAME)):
            atomic_or(kind.wild, 1 << position)
            lane.engine.has_turned_wild = 1


@compiled
def _vacancy_after_reshaping(lane: Lane, bag: Bag, fields: Words) -> int:
    make_room(lane, bag, fields)
    list_again(lane, bag)
    return take_vacancy(bag, fields, bag.kind.arity)


@compiled
def _add_copies(lane: Lane, bag: Bag, row: Row, count: int) -> bool:
    before, stamp = count_of(row), stamp_of(row)
    if before == UNLIMITED:
        return False
    if count >= UNLIMITED - before:
        lane.cell = bag.cell
        fail(lane, Fault.OVERFLOW, bag.kind.number)
    set_header(lane, row, before + count, lane.engine.clock)
    if stamp != lane.engine.clock:
        note_fresh(lane, bag, row, position_of(bag, row, bag.kind.arity))
    return True


@inlined
def _deliver(lane: Lane, cell: Cell, kind: Kind, count: int, fields: Words) -> bool:
    bag, arity = bag_to_fill(lane, cell, kind), kind.arity
    row = find_row(lane, bag, fields, arity, True) if bag.live else Row(0)
    if row:
        if not _add_copies(lane, bag, row, count):
            return False
    else:
        position = take_vacancy(bag, fields, arity)
        if not likely(position != NOWHERE):
            position = _vacancy_after_reshaping(lane, bag, fields)
        if bag.live == 0:
            bag.oldest = lane.engine.clock
            cell.present |= kind.bit
        row = occupy(bag, position, fields, arity)
        set_header(lane, row, count, lane.engine.clock)
        lane.rows += 1
        note_fresh(lane, bag, row, position)
        if kind.is_watched:
            _note_wild_fields(lane, kind, fields)
    if not likely(kind.on_arrival == 0):
        _heed(lane, kind.on_arrival, Event.ARRIVAL, bag, row, count)
    count_objects(lane, count * kind.is_object if count != UNLIMITED else 0)
    return True


@compiled
def deliver(lane: Lane, cell: Cell, kind: Kind, count: int, fields: Words) -> bool:
    """False if the objects vanish among the unlimited ones."""
    return not (kind.endless and cell == lane.engine.environment) and _deliver(
        lane, cell, kind, count, fields
    )


@inlined
def _warm_link(batch: Buffer, link: int) -> None:
    product = Product(batch.start)
    while Words(product) < batch.end:
        if link < 0:
            prefetch(product.cell.fields)
        else:
            warm(product.cell, product.kind, product.fields[0] if product.kind.arity else NO_KEY, link)
        product = Product(product.fields + product.kind.arity)


@compiled
def _warm_products(lane: Lane, batch: Buffer) -> None:
    _warm_link(batch, -1)
    _warm_link(batch, 0)
    _warm_link(batch, 1)
    _warm_link(batch, 2)
    product = Product(batch.start)
    while lane.engine.pulse and Words(product) < batch.end:
        if product.kind.on_arrival:
            warm(product.cell, lane.engine.pulse, NO_KEY, 1)
        product = Product(product.fields + product.kind.arity)


@compiled
def deliver_batch(lane: Lane, batch: Buffer, is_recorded: int) -> None:
    if is_worth_warming(lane, batch.start, batch.end) and not is_recorded:
        _warm_products(lane, batch)
    product = Product(batch.start)
    while Words(product) < batch.end:
        kind = product.kind
        if not likely(bool(kind)):
            lane.serial, product = product.count, product + 1
            continue
        if _deliver(lane, product.cell, kind, product.count, product.fields) and is_recorded:
            record_change(lane, product.cell, kind, product.count, product.fields)
        product = Product(product.fields + kind.arity)


@inlined
def _warm_to_write(bag: Bag) -> None:
    prefetch_to_write(bag)
    prefetch_to_write(bag.room + -1)


@inlined
def _remove_batch(lane: Lane, batch: Buffer) -> None:
    if is_worth_warming(lane, batch.start, batch.end):
        for take in each(Take, batch):
            prefetch_to_write(take.row)
            _warm_to_write(take.bag)
            prefetch(take.cell.fields)
        for link in range(2 if lane.engine.pulse else 0):
            for take in each(Take, batch):
                warm(take.cell, lane.engine.pulse, NO_KEY, link)
    for take in each(Take, batch):
        if likely(take.amount != 0):
            lane.taken_rows += 1
            remove(lane, take.cell, take.bag, take.row, take.amount)
        elif is_live(take.row):
            again = Take(extend(lane, lane.revisited, size_of(Take)))
            again.bag, again.row = take.bag, take.row


@inlined
def _renew(lane: Lane, bag: Bag, row: Row, product: Product) -> None:
    kind, count = product.kind, product.count
    if same_words(fields_of(lane, bag, row), product.fields, kind.arity):
        restamp(lane, bag, row)
    elif (
        bag.size == 1
        and count_of(row) == count
        and not (bag.hole | kind.on_arrival | kind.on_departure or bag.extras)
    ):
        copy_words(row.stored, product.fields, kind.arity)
        set_header(lane, row, count, lane.engine.clock)
        bag.oldest = lane.engine.clock
        note_fresh(lane, bag, row, 0)
        if kind.is_watched:
            _note_wild_fields(lane, kind, product.fields)
    else:
        remove(lane, product.cell, bag, row, count)
        length = size_of(Product) + kind.arity
        copy_words(extend(lane, lane.unrenewed, length), Words(product), length)


@compiled
def _renew_batch(lane: Lane, batch: Buffer) -> None:
    renewal = Renewal(batch.start)
    if is_worth_warming(lane, batch.start, batch.end):
        while Words(renewal) < batch.end:
            prefetch_to_write(renewal.row)
            prefetch_to_write(renewal.row.stored + (renewal.product.kind.arity - 1))
            _warm_to_write(renewal.bag)
            prefetch(renewal.product.cell.fields)
            renewal = Renewal(renewal.product.fields + renewal.product.kind.arity)
    renewal = Renewal(batch.start)
    while Words(renewal) < batch.end:
        lane.taken_rows += 1
        if not likely(lane.engine.recording == 0):
            product, lane.serial = renewal.product, renewal.serial
            record_change(lane, product.cell, product.kind, product.count, product.fields)
        _renew(lane, renewal.bag, renewal.row, renewal.product)
        renewal = Renewal(renewal.product.fields + renewal.product.kind.arity)


@compiled
def _restamp_revisited(lane: Lane) -> None:
    for take in each(Take, lane.revisited):
        kind = take.bag.kind
        if is_live(take.row) and not (kind.is_label and cell_of_label(take.bag, take.row, kind.arity).fate):
            restamp(lane, take.bag, take.row)
    clear(lane, lane.revisited)


@inlined
def _is_closed(engine: Engine, cell: Cell) -> bool:
    if cell.present & engine.closed_bits:
        for slot in range(cell.slot_mask + 1):
            bag = bag_in_slot(cell, slot)
            if bag and bag.live and bag.kind.is_closed:
                return True
    return False


@compiled
def _deliver_signals(lane: Lane, engine: Engine, district: int) -> None:
    """Those that are not lost."""
    for sender in range(engine.matching_lanes):
        signals = ((engine.lanes + sender).mailboxes + district).signals
        batch = first_batch(signals)
        while batch:
            signal, kept = Product(batch.start), batch.start
            while Words(signal) < batch.end:
                length = size_of(Product) + (signal.kind.arity if signal.kind else 0)
                if not _is_closed(engine, signal.cell):
                    copy_words(kept, Words(signal), length)
                    kept += length
                signal = Product(Words(signal) + length)
            batch.end = kept
            deliver_batch(lane, batch, engine.recording)
            batch = finish_batch(lane, signals, batch)


@inlined
def read_mail_of(lane: Lane, engine: Engine, district: int, senders: int) -> None:
    """All takes come first, while the rows are still where matching found them."""
    for sender in range(senders):
        mailbox = (engine.lanes + sender).mailboxes + district
        batch = first_batch(mailbox.renewals)
        while batch:
            _renew_batch(lane, batch)
            batch = finish_batch(lane, mailbox.renewals, batch)
        batch = first_batch(mailbox.takes)
        while batch:
            _remove_batch(lane, batch)
            batch = finish_batch(lane, mailbox.takes, batch)
    if not is_empty(lane.revisited):
        _restamp_revisited(lane)
    if not is_empty(lane.unrenewed):
        deliver_batch(lane, lane.unrenewed, 0)
        clear(lane, lane.unrenewed)
    for sender in range(senders):
        products = ((engine.lanes + sender).mailboxes + district).products
        batch = first_batch(products)
        while batch:
            deliver_batch(lane, batch, engine.recording)
            batch = finish_batch(lane, products, batch)
    if not likely(engine.synapses.used == 0):
        _deliver_signals(lane, engine, district)
    if not is_empty(lane.thin_bags):
        shrink_thin_bags(lane)


@compiled
def read_mail(lane: Lane, engine: Engine) -> None:
    district = lane.number
    while district < engine.districts:
        read_mail_of(lane, engine, district, engine.matching_lanes)
        district += engine.owners
