"""The kernel's records: containers, the program, the configuration, one step, and who works on it."""

from __future__ import annotations

from psystem.engine.native.pointers import Buffer, Half, Halves, Record, Words, inline

CACHE_LINE = 8  # words
SIZE_CLASSES = 66
FREE_BINS = 192
VECTOR_SHARDS = BAG_LOCKS = 64
MOST_DISTRICTS = 256
FIRST_SLOTS = 4
VERSION_BITS = 30
SIZE_BITS = 34

# Containers


class Queue(Record):
    """A list that grows by whole batches, so that records never move and memory is returned as it is read."""

    open: Buffer = inline()
    sealed: Buffer = inline()  # of Buffers


class Entry(Record):
    code: int
    value: int


class Table(Record):
    """Hash codes -> words. A value of 0 is as good as no entry."""

    entries: Buffer = inline()
    used: int


class Total(Record):
    """A number of 128 bits."""

    low: int
    high: int


class Counter(Record):
    """A word that several threads change, on a cache line of its own."""

    value: int
    padding: Words = inline(CACHE_LINE - 1)


# The program. Python writes it, and the kernel keeps its notes on each part there.


class Plan(Record, apart=True):
    machine_code: int  # or 0 while it is interpreted
    code: Words  # or 0 until it is first needed; its constants lie before it
    registers: int
    fuse: int  # instructions to interpret before it is worth compiling
    number: int


class Trigger(Record, apart=True):
    """Runs a plan for a row of some kind, if the row passes these quick tests."""

    label: Kind  # of its cell, or 0 for any
    needs: int  # bits of Cell.present
    field: Half  # or -1; it must equal the label's field, or else the value
    label_field: Half  # or -1
    value: int
    rule: Rule
    plan: Plan
    goal: Half  # which of the rule's terms the row stands for
    taken: Half  # its place in the rule's `taken_kinds`, or -1
    code: int  # a hash of the label's kind and the constants, if it is filed by them
    next: Trigger
    partner: Kind  # of an earlier term in the same cell, if any; it needs a row that is older than this one
    ahead: Kind  # another that the plan will look up in the same cell, if any,
    ahead_field: int  # by this field of the row as its first, or -1
    across_label: Kind  # of the other cell, if any
    across: Kind  # the first that it will look up there, if that cell's label has
    across_field: int  # this field of the row as its first


class Triggers(Record, apart=True):
    first: Trigger
    count: int
    masks: Words  # if they are filed: the pairs of masks, of a row's fields and a label's, that are constant
    mask_count: int
    partners: int  # bits of Cell.present; without one of these, a row anchors no match
    ahead: Trigger  # the one whose `ahead` is fetched for each row,
    crossing: Trigger  # and the same for `across`


class Kind(Record, apart=True):
    """Objects of one name and arity.

    Labels, channels and their states are kinds too, held by Engine.world. So are a cell's state, its children
    and its *marks*, which stand for what rules need of the cell itself; it holds those beside its objects.
    """

    number: int
    arity: int
    bit: int  # in Cell.present; kinds may share one
    is_object: Half
    is_label: Half  # its last field is then the cell's address
    endless: Half  # the environment has all of this kind without end
    on_departure: Half  # bits of Heed
    on_arrival: Half
    wanted: Half  # by the snapshot being taken
    is_watched: Half  # some plan counts on its fields being tame: whole numbers up to LARGEST_TAME
    is_child: Half  # its last field is then the child's address
    is_closed: Half  # a cell's state that loses what synapses bring
    as_child: Kind  # for a label: the rows by which a parent lists its children that have it
    wild: Words = inline(1)  # a bit for each field that has held anything else
    pools: Pool  # over the whole tissue
    fresh: Triggers = inline()
    departed: Triggers = inline()
    arrived: Triggers = inline()
    readers: int  # the bits of the labels in whose cells some rule reads it
    lowest: float  # of the first fields met in large bags; only a hint for their sizes
    highest: float
    sampled_locally: int  # the clock when a search within one cell might last take it
    sampled_anywhere: int  # the same for a search across cells
    journal: Buffer = inline()
    snapshot: Buffer = inline()


class Phase(Record):
    steps: int
    depth: int
    first_step: int
    last_step: int
    last_depth: int


class Rule(Record, apart=True):
    """What every application reads comes first, since a model may have more rules than the cache holds."""

    number: int
    variables: int
    effects: Plan
    constants: Words  # what tells it from the other rules that share its plans
    pair_plan: Plan  # if it takes any two objects
    phase: Phase
    size: int  # the greater of `reads` and `writes`
    steps: int
    last_step: int
    change: Half  # a CellChange
    home_needs: Half  # bits of Need
    other_needs: Half
    revisits: Half  # a Revisit; its instances' first Take is then their anchor, with an amount of 0
    is_local: Half  # it reads one cell only
    outranks: Half
    higher_are_local: Half
    named_variables: int  # the first so many tell its instances apart
    name: int
    higher: Words  # the names that outrank it
    higher_count: int
    taken_kinds: Words
    taken_kind_count: int
    reads: int  # by each application, apart from what varies
    writes: int
    journal: Buffer = inline()
    home_kind: Kind  # if it has a rank and crosses cells: that of its first anchor,
    home_label: Kind  # and the label of the cells that hold those
    to_list: int  # candidates, in this step
    last_homeless: int  # under `sequential`: the clock when an anchor last had too many homes to list
    pair_key: int  # a mask of the fields in which the objects of its `pair_plan` must agree
    pair_promoter: Kind  # that the cell must hold for them; if it needs none, their own kind


class Source(Record, apart=True):
    """What a sampling plan wants of the rows in a pool."""

    fields: int  # a mask: rows are grouped by these,
    label_fields: int  # by these of their cell's label,
    by_cell: int  # perhaps by their cell,
    by_parent: int  # or by its parent,
    key_plan: Plan  # and perhaps by what this computes from them
    amount: int
    is_taken: int
    needs: int  # bits of Need
    picks_lower_home: int  # under `sequential`: a row decides the home of a rule that others outrank


class Synapse(Record, apart=True):
    length: int
    next: Synapse  # from the same source
    source: Kind
    target: Kind
    weight: int
    output: int  # the number of its spike train, or -1 unless it leads to the environment
    fields: Words = inline(0)


# The configuration


class Row(Record):
    """One distinct object in one cell. `tissue/rows.py` reads the header, and `tissue/places.py` the rest."""

    header: int
    stored: Words = inline(0)


class Box(Record):
    """What a row's header has no room for."""

    count: int
    stamp: int


class Index(Record):
    """Chains of a bag's rows that hash alike on some fields. They hold positions plus 1."""

    next: Index
    mask: int
    bits: int
    links: Halves  # for each position, the next and the previous
    buckets: Halves = inline(0)


class Extras(Record):
    indexes: Index
    pools: Pool
    copies: int  # of all its rows, for a kind that rules count; 0 until they are added up


class Bag(Record, apart=True):
    """The objects of one kind in one cell.

    A *packed* bag fills its positions in any order. A *spread* one has each row at the position that its
    first field gives, and so neither stores that field nor needs an index on it. Either may have holes.
    """

    rows: Words
    kind: Kind
    cell: Cell
    extras: Extras
    oldest: int  # no row has an earlier stamp
    size: Half  # positions in use
    live: Half  # rows
    capacity: Half
    hole: Half  # the first of a list of holes, plus 1; SPREAD in a spread bag
    lowest: Half  # the first field that belongs at position 0 of a spread bag
    version: Half  # changes whenever rows move
    room: Words = inline(0)  # for the rows, while they are few


class Cell(Record, apart=True):
    # Marks for choosing a step, which hold the clock
    splitting: int
    sampled: int
    entangled: int
    contenders: Words = inline(1)  # a list of them
    first_slots: Words = inline(FIRST_SLOTS)
    # What every use of the cell reads, on one cache line
    id: int
    fate: Fate  # while a step is applied; the next spare cell, once it has dissolved
    present: int  # the bits of the kinds that it holds
    label: Kind  # 0 once it has dissolved
    slots: Words  # a hash table of its bags
    slot_mask: Half
    slots_used: Half
    fields: Words = inline(0)  # of its label. Where cells nest, the record's last word is its parent.


class Vector(Record):
    size: int
    code: int
    mark: int  # the clock when it was last found in use
    next: Vector  # with the same code
    values: Words = inline(0)


class VectorShard(Record):
    lock: Counter = inline()
    table: Table = inline()


# One step


class Fresh(Record):
    """A row that has come, or has more copies, since the last step."""

    bag: Bag
    position: Half
    version: Half  # the bag's


class Take(Record):
    row: Row
    bag: Bag
    cell: Cell
    amount: int


class Instance(Record):
    """Its variables are followed by its Takes."""

    length: int
    rule: Rule
    home: Cell
    other: Cell
    times: int  # the most that it could apply alone, until the choice is made, or OUT_OF_PLAY
    weight: float
    problem: int  # poison, if choosing it is an error
    variables: Words = inline(0)


class Draws(Record):
    """What a search's draws suggest that listing it would cost. That falls as its rows are used up."""

    count: int
    reach: float  # the sum of what each suggested, in this period; one ends whenever the count has doubled
    mean_reach: float  # in the last period


class Search(Record):
    """The instances that share an anchor, when they are too many to list."""

    random: Words = inline(1)
    trigger: Trigger
    plan: Plan
    bag: Bag
    row: Row
    home: Cell  # if they all have the same
    candidates: float  # no fewer than the instances
    rate: float  # no less than their weights' sum
    draws: Draws = inline()
    has_offered: Half
    is_dropped: Half
    is_listed: int
    next_namesake: Search
    group: Group  # the last that it looked at; only a hint for fetching ahead


class Scan(Record):
    """An anchor whose plan goes through a large bag, which is left for later and shared among lanes."""

    trigger: Trigger
    bag: Bag
    row: Row
    size: int  # of the large bag
    taken: Words = inline(1)  # of its positions


class Postponed(Record):
    """A fresh row of a bag that may be paired off whole, or the promoter for that."""

    trigger: Trigger
    bag: Bag  # 0 once the row has been matched after all
    row: Row
    paired: Bag
    pairing: int  # an offset in Engine.pairings


class Pairing(Record):
    bag: Bag
    rule: Rule  # 0 if several want it
    fresh_rows: int
    is_whole: int  # the bag is to be paired off, and its rows are not matched
    has_pair: int
    random: Words = inline(1)
    rows: Buffer = inline()


class Member(Record):
    """A row in a pool, named by its fields, since rows move. It is stale once the row has another stamp."""

    stamp: int
    code: int
    cell: Cell
    row: Row
    seen: int  # the clock at which `row` holds
    fields: Words = inline(0)


class Group(Record):
    """The members of a pool that have one key, in order of stamp, cell and code."""

    members: Buffer = inline()
    size: int  # any after these are used up
    misses: int
    round: int
    pool: Pool


class Pool(Record):
    next: Pool
    source: Source
    kind: Kind
    label: Kind
    rank: int  # if its source picks a lower home: the name of the rules whose waiting rows it leaves out
    groups: Table = inline()
    pending: Buffer = inline()
    widest: int  # no group is larger
    round: int  # in which `widest` was last lowered to fit `size_counts`
    size_counts: Halves = inline(SIZE_BITS // 2)  # how many groups have a size of each number of bits
    allowance: int  # members to add before it is cheaper to build it anew
    bounds: Words = inline(0)  # for each field, the least and the greatest value


class Parking(Record):
    code: int
    awaited: Kind  # if it waits for a row to come
    bag: Bag
    row: Row


class Anchor(Record):
    """A row to come back to in a later step, if it still has this stamp."""

    next: Anchor
    trigger: Trigger
    rule: Rule
    cell: Cell
    kind: Kind
    stamp: int
    takes_any_age: int  # a witness whose partners may be newer than it is
    draws: Draws = inline()
    fields: Words = inline(0)


class Change(Record):
    length: int
    event: int
    cell: Cell
    kind: Kind
    fields: Words = inline(0)


class Contender(Record):
    next: Contender
    instance: Instance
    search: Search


class Stock(Record):
    """Something that instances compete for. For a row, it starts as a Box does."""

    count: int
    stamp: int
    row: Row
    header: int  # the row's own
    free: int
    demand: int  # in the interval being settled
    epoch: int  # of that interval
    timed: int  # the epoch in which a priority hangs on when it runs out
    rivals: Entrant  # a list of those that compete for nothing else
    rival_amount: int  # what each of them takes; -1 if they differ, or some other wants it


class Claim(Record):
    stock: Stock
    amount: int  # for each application; 0 for a share, which any number of applications can have


class Entrant(Record):
    """An instance in a lottery. Its first Claim is on `own`, which limits how often it applies."""

    instance: Instance
    random: Words = inline(1)
    times: int
    is_drawn: int  # by a search, so it is in no lane's list
    wants: int  # applications, in the interval being settled
    standing: int  # a Standing, in that interval
    next_rival: Entrant
    next_namesake: Entrant
    own: Stock = inline()
    claims: Buffer = inline()


class Rank(Record):
    """Under weak priority: the entrants of one name in one home."""

    first: Entrant
    searches: Search  # those that may yet give one, during a race
    doomed: int  # the epoch in which none of them is sure to last


class Rings(Record):
    """How often an entrant's clock rings in some interval."""

    entrant: Entrant
    count: int


class Ring(Record):
    """The next time that the clock of an entrant, or of a search, rings."""

    time: int  # a positive float's bits, which sort as it does
    code: int  # settles ties
    entrant: Entrant
    search: Search


class Product(Record):
    cell: Cell  # in a fate, the daughter: 0 or 1
    kind: Kind  # 0 marks the next application in a recorded step, and `count` is its serial
    count: int
    fields: Words = inline(0)


class Renewal(Record):
    """A Take, and as many copies of the same kind for the same cell. Often the row can just be rewritten."""

    row: Row
    bag: Bag
    serial: int
    product: Product = inline()


class Fate(Record):
    """What an application does to its home at the end of this step. Its Products follow."""

    length: int
    change: int  # a CellChange
    cell: Cell
    rule: Rule
    partner: Cell  # the second daughter, or the heir
    guardian: Cell  # of a dissolving cell's children
    times: int  # for a creation: how many cells,
    code: int  # and what orders it among those in its home
    serial: int
    journal_place: int  # where its application names the partner
    products: Words = inline(0)


class Spikes(Record):
    """Objects that went to the environment along a synapse."""

    step: int
    output: int
    count: int


class Counts(Record):
    """Reads and writes are only those that vary between applications."""

    applications: Total = inline()
    reads: Total = inline()
    writes: Total = inline()
    max_reads: int
    max_writes: int


class Tally(Record):
    """One lane's counts for one rule."""

    total: Counts = inline()
    last_step: int
    pending: Counts = inline()  # of that step, which may yet fail


# Who works on it


class Sampling(Record, apart=True):
    """The state of the sampling plan that is running."""

    way: int
    search: Search
    reach: float  # how many paths there were to choose from, so far
    share: float  # the chance with which this path stands for its instance
    round: int  # groups are only tidied between rounds
    has_found: int
    home_pool: Pool  # if the home came with a row of a pool that has a `rank`,
    home_row: Row  # and that row


class Champion(Record):
    """The one instance that is kept of a token's, while the token's rules are tried in turn."""

    token: Row
    start: int  # among the lane's offers
    end: int


class Lottery(Record):
    entrants: Buffer = inline()
    playing: Buffer = inline()  # the entrants that may yet apply
    searches: Buffer = inline()
    searching: Buffer = inline()  # those that may yet give an instance
    drafts: Buffer = inline()  # Instances that a search has just given
    stocks: Buffer = inline()
    rings: Buffer = inline()
    later_rings: Buffer = inline()
    intervals: Buffer = inline()  # where each starts in `rings`; the last is the earliest
    thinned: Buffer = inline()  # groups
    spare: Buffer = inline()
    tickets: Table = inline()  # the stocks that are not rows
    ranks: Table = inline()
    records: Queue = inline()
    epoch: int
    cell: Cell  # the only one with rows to compete for, or 0
    has_applied: int
    patience: int  # how many more rings of a race may be in vain
    scope: int  # a Scope


class Mailbox(Record):
    takes: Queue = inline()
    renewals: Queue = inline()
    products: Queue = inline()
    signals: Queue = inline()  # the Products that synapses bring


class Lane(Record, apart=True):
    """One thread's registers and lists, for one stage at a time. Any thread may work on any lane."""

    pending: Counter = inline()
    next_chunk: Counter = inline()  # of `fresh`
    engine: Engine
    number: int
    fuel: int
    # What the running plan is about
    trigger: Trigger
    rule: Rule
    cell: Cell
    bag: Bag
    row: Row
    fields: Words  # in place of a bag and a row, for a plan that wakes anchors or computes a key
    instance: Instance
    key: Words
    row_fields: Words
    takes_any_age: int  # as its Anchor says
    part_start: int  # positions in a Scan's bag, or both 0
    part_end: int
    next_plan: Plan  # to start again with
    gave_up: int  # that plan samples
    registers: Buffer  # for the interpreter: one of the next two
    plan_registers: Buffer = inline()
    key_registers: Buffer = inline()  # a pool's key plan runs inside another plan
    computed_key: int
    scratch: Buffer = inline()  # of Tables: one for each site that makes a vector or fills an `each`
    offers: Buffer  # where it puts its Instances
    sampling: Sampling = inline()
    # Matching and choosing
    fresh: Queue = inline()
    instances: Queue = inline()
    claimed_words: int  # of the open batch
    instance_count: int
    searches: Buffer = inline()
    parkings: Buffer = inline()
    has_rivals: int
    higher: Buffer = inline()  # codes for the names and homes of its instances that outrank
    has_lower: int  # some of them may be outranked
    contenders: Queue = inline()
    contested_cells: Buffer = inline()
    entangled: Buffer = inline()  # lists of Contenders
    lottery: Lottery = inline()
    warmed: Buffer = inline()  # Triggers or Synapses that are being fetched ahead, and at first their codes
    scans: Buffer = inline()
    postponed: Buffer = inline()
    partner: Row
    champion: Champion = inline()
    # Applying
    mailboxes: Mailbox  # one for each district
    fates: Buffer = inline()
    open_fate: int  # the offset of the last
    journal_place: int  # where the application in hand names its other cell
    signal: Buffer = inline()
    spikes: Buffer = inline()  # of the whole run
    changes: Buffer = inline()
    revisited: Buffer = inline()
    thin_bags: Buffer = inline()
    unrenewed: Buffer = inline()  # the Products of Renewals that need a row of their own
    tallies: Tally
    applied_rules: Buffer = inline()
    objects: Total = inline()  # changes since they were last added up
    rows: int
    taken_rows: int
    new_vectors: int
    serial: int
    # The rest
    fault: int
    fault_detail: int
    batches_out: int  # that it has allocated and not freed
    spare_blocks: Words = inline(2 * SIZE_CLASSES)  # for each size, a list and its length


class Engine(Record, apart=True):
    round: Counter = inline()  # of stages that several threads work on
    finished: Counter = inline()
    awake: Counter = inline()
    dismissed: Counter = inline()
    work: Counter = inline()
    stop: Counter = inline()  # a Stop
    failed: Counter = inline()
    memory_lock: Counter = inline()
    bag_locks: Counter = inline(BAG_LOCKS * CACHE_LINE)
    # Settings
    host: int
    mode: int
    has_weak_priority: int
    has_strong_priority: int
    has_ranked_crossing: int  # some rule has a `home_kind`
    splits_last: int
    recording: int
    max_cells: int
    max_range: int
    max_work: int
    work_for_row: int
    kinds_share_bits: int
    rule_count: int
    longest_key: int
    cell_words: int
    most_to_list: int  # paths from one anchor
    seed: int
    parent_kind: Kind  # for reading parents out; 0 unless cells nest
    pulse: Kind  # the mark that is stamped afresh when a count that rules read changes
    marks: Words  # the kinds of which every cell has one
    mark_count: int
    closed_bits: int  # of Cell.present
    synapses: Table = inline()
    # The run so far
    clock: int  # the stamp of fresh rows
    step: int
    is_loaded: int
    is_new: int  # every row is fresh
    is_selected: int  # the next step is chosen, but not applied
    is_consistent: int  # no step is half applied
    halted: int
    instances: int  # in the selected step
    world: Cell
    environment: Cell
    cell_slabs: Buffer = inline()  # of Buffers
    spare_cells: Cell
    next_cell: int
    cells: int
    rows: int
    peak_cells: int
    objects: Total = inline()
    peak_objects: Total = inline()
    all_phases: Phase = inline()
    taken_rows: int
    earlier_work: int  # before this step
    has_turned_wild: int
    new_vectors: int  # words
    vector_allowance: int
    journals: Buffer = inline()
    journal_words: int
    # Lanes
    lanes: Lane
    lane_count: int
    open_lanes: int
    parallel_from: int  # rows or instances for each lane
    stage: int
    items: int  # rows or instances, in the stage
    usable_lanes: int  # fewer while other processes take cores
    items_to_review: int  # before the host is asked about that again
    time_stalled: int  # nanoseconds spent waiting for other threads since then
    compilations: int  # of plans, so far
    is_shared: int  # other threads are at work
    fresh_lanes: int
    matching_lanes: int
    owners: int  # the lanes that deliver
    districts: int
    mailbox_count: int  # in each open lane
    district_shift: int
    district_of: Words = inline(MOST_DISTRICTS)
    # Between steps
    filed: Table = inline()  # triggers, and what separations give the first daughter
    waiting: Table = inline()  # lists of Anchors
    anchor_allowance: int  # how many more to file before the stale ones are cleared out
    offered: Table = inline()  # which rules have an instance in which cells
    has_searches: int
    parts_abandoned: int  # the clock when a part of a Scan last needed another plan
    is_entangled: int  # one lottery must settle the whole step
    fates: Buffer = inline()
    creations: Buffer = inline()
    children: Buffer = inline()  # that are to be moved or copied
    next_task: Counter = inline()  # a fate or a pairing
    touched: Buffer = inline()  # the cells of the last sequential step
    stream: Words = inline(1)  # of random numbers, under `sequential`
    agenda: Buffer = inline()  # Anchors
    agenda_tree: Buffer = inline()
    agenda_vacancies: Buffer = inline()
    new_anchors: Buffer = inline()  # while they are put in order,
    called_rows: Buffer = inline()  # and the same for a home's own witnesses
    homes_checked: int  # in this step, for whether a higher rule that reads other cells has ended
    refusals: int  # draws in this step that such a rule has outranked
    free_bins: Words = inline(FREE_BINS)
    vector_shards: VectorShard
    pairings: Buffer = inline()
    paired_bags: Table = inline()
    claims_wait: int  # until it is known which instances count
