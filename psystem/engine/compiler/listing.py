"""The plan that lists all of an anchor's instances, or gives up if they are too many."""

from psystem.engine.compiler import offering
from psystem.engine.compiler.goals import Goal, Use
from psystem.engine.compiler.pairing import pair_key
from psystem.engine.compiler.patterns import Keys, mask_of
from psystem.engine.compiler.plan import Label, Operand, Plan, literal
from psystem.engine.compiler.search import Search, Step
from psystem.engine.kernel.choose import champions
from psystem.engine.kernel.choose.sampling import stands_for_its_like
from psystem.engine.kernel.match import scans, searching
from psystem.engine.kernel.support.faults import spend
from psystem.model.syntax import Range, Wildcard

MOST_RIVALS = 3
SAMPLED_COST = 16
"""Rows that can be gone through in the time that it takes to sample one application."""
MANY_PEERS = 32
"""So more than four cells of one label, or partners of the anchor's own kind, are sampled."""


class Listing(Search):
    _paths: Operand = literal(1)
    """How many partial matches the anchor may have by now."""
    _is_within_scan = False
    """Of a bag that may be gone through in parts."""

    def write(self) -> Plan:
        self._crowded = Label("too many to list")
        self._detours: list[tuple[Label, Step, bool]] = []
        self.fail = listed = Label("all listed")
        earlier = self.call(champions.offered_so_far)
        self.find_instances()
        offering.offer(self, offering.complete(self))
        self.jump(self.fail)
        self.place(listed)
        if self._paths != literal(1) and self.catalogue.tokens.is_token(self.shape, self.anchor):
            self.call(champions.keep_earliest, earlier)
        self.jump(self.done)
        for label, step, is_within_scan in self._detours:
            self.place(label)
            if is_within_scan:  # the other plan would know nothing of this part
                self.call(scans.leave_scan, otherwise=self.done)
            self.call(searching.start_over, self.catalogue.listing(self.shape, self.anchor, step))
            self.jump(self.done)
        if self._paths != literal(1):
            self.place(self._crowded)
            self.call(searching.give_up, self.catalogue.sampling(self.shape, self.anchor, self.preferred))
        return self.finish()

    def choose_cell(self, side: int) -> None:
        """If the instance is another anchor's, the first bag there usually shows it."""
        super().choose_cell(side)
        for goal in self.shape.held_anchors(side)[:1]:
            if goal in self.open and self.stamp_limit(goal):
                self.require_older_rows(goal)

    def add_row(self, goal: Goal, row: Operand, bag: Operand) -> None:
        super().add_row(goal, row, bag)
        if goal is self.anchor and self.catalogue.kinds.share_bits and not self.shape.is_only_looked_up:
            self._require_needed_kinds()

    def _require_needed_kinds(self) -> None:
        """Where kinds share bits, the layout decides whether a trigger sees that one has gone.

        So it must not decide whether the anchor goes on to wait, or to become a search.
        """
        for goal in self.shape.held_anchors(self.anchor.side):
            if goal.kind != self.anchor.kind:
                self.require(self.once(searching.rows_in, self.bag(goal)), self.fail)

    def _size(self, step: Step) -> Operand:
        assert not isinstance(step, int)
        return self.length(step) if isinstance(step, Range) else self.once(searching.rows_in, self.bag(step))

    def first_to_read(self, whole: list[Step]) -> Step:
        """The rule's only taken term, since each row of that is an application, and so needs no sampling."""
        only = self.shape.taken[0] if len(self.shape.taken) == 1 else None
        return only if only and only in whole and self._takes_all_it_lists(only) else whole[0]

    def consider_rivals(self, choice: Step, rivals: list[Step]) -> None:
        """Of two that share a variable, go through the smaller and look the other up. The run knows which."""

        def names(step: Step) -> frozenset[str]:
            return (
                self.names.free(step.term)
                if isinstance(step, Goal)
                else frozenset([getattr(step, "index", "")])
            )

        for rival in rivals:
            is_alike = isinstance(rival, Goal) and isinstance(choice, Goal) and rival.kind == choice.kind
            shared = (names(rival) & names(choice)) - self.scope.variables.keys()
            if shared and not is_alike and len(self._detours) < MOST_RIVALS:
                self._detours.append((Label("the other way round"), rival, self._is_within_scan))
                sizes = self._size(choice), self._size(rival)
                factor = SAMPLED_COST if isinstance(choice, Goal) and self._takes_all_it_lists(choice) else 2
                self.call(searching.is_not_much_larger, *sizes, factor, otherwise=self._detours[-1][0])

    def choose_row(self, goal: Goal, keys: Keys, is_projection: bool) -> Operand:
        self.require_older_rows(goal)
        bag, paths = self.bag(goal), self._paths
        is_parted = paths == literal(1) and not keys and self._takes_all_it_lists(goal)
        if peers := None if is_projection else self._peers(goal, keys):
            paths = self.call(searching.with_peers, paths, peers)
        self.set_keys(keys)
        self._paths, counted = self.assign(self.register(), paths), Label("counted")
        if self._takes_all_it_lists(goal):
            self.call(searching.are_many, paths, otherwise=counted)
        self.call(
            searching.paths_through_bag, paths, bag, mask_of(keys), otherwise=self._crowded, into=self._paths
        )
        self.place(counted)
        if is_parted and pair_key(self.shape) is None:
            steps, self._is_within_scan = (scans.first_row_of_part, scans.next_row_of_part), True
            row, self.fail = self.walk(*steps, bag, [len(goal.fields)], self.fail)
        else:
            row, self.fail = self.scan(bag, keys, len(goal.fields), self.fail)
        if is_projection:
            kept = [
                *keys,
                *(place for place, field in enumerate(goal.fields) if not isinstance(field, Wildcard)),
            ]
            self.call(stands_for_its_like, bag, row, mask_of(set(kept)), 0, otherwise=self.fail)
        else:
            self.require_usable(goal, row, self.fail)
        return row

    def _peers(self, goal: Goal, keys: Keys) -> Operand | None:
        """How many anchors are likely to have the same choices, if more than one."""
        is_keyed = any(self.names.free(goal.fields[position]) for position in keys)
        if goal.use is Use.LABEL:
            return None if is_keyed else literal(MANY_PEERS)
        if (goal.side, goal.kind) == (self.anchor.side, self.anchor.kind):
            return literal(MANY_PEERS)
        return None if is_keyed else self.once(searching.rows_in, self.anchor_bag)

    def _takes_all_it_lists(self, goal: Goal) -> bool:
        """If nothing else is taken so far, each row that is listed is an application."""
        is_first = (
            goal.use is Use.TAKE and goal.is_plain and all(one.use is not Use.TAKE for one in self.found)
        )
        return is_first and not self.rule.changes_cell and self.shape.model.semantics.mode != "sequential"

    def choose_index(self, part: Range) -> None:
        self._paths = self.call(
            searching.paths_through, self._paths, self.length(part), otherwise=self._crowded
        )
        self.fail = self.start_loop(part, self.fail)
        self.call(spend, 1)
