"""The plan that is run for each chosen instance: its products, its cell's fate, and its size."""

from psystem.engine.compiler import slots
from psystem.engine.compiler.goals import (
    STATELESS,
    WORLD,
    KindKey,
    in_channel,
    is_environment,
    label_key,
    link_goal,
    object_key,
    state_key,
)
from psystem.engine.compiler.patterns import Patterns
from psystem.engine.compiler.plan import Label, Operand, Operation, Plan, literal
from psystem.engine.kernel.apply import costs, effects
from psystem.engine.kernel.codes import Fault
from psystem.engine.kernel.match import searching
from psystem.engine.kernel.support.faults import fail
from psystem.model.syntax import Counted, Each, Number, Pattern, Range, Terms


class Effects(Patterns):
    def write(self) -> Plan:
        rule = self.rule
        for side, read in enumerate([effects.instance_home, effects.instance_other][: len(rule.labels)]):
            self.scope.cells.setdefault(side, self.call(read))
        for position, name in enumerate(self.shape.variables):
            self.scope.variables[name] = self.call(
                effects.instance_variable, position, into=self.register(name=name)
            )
        if self.shape.model.channels is not None and rule.other and not rule.state:
            self._require_channel(rule.home, rule.other)
        if rule.error is not None:
            self.call(fail, Fault.REFUSED, 0)
            return self.finish()
        self._read_slots_again()
        self._make()
        (_, reads), (_, writes) = self.shape.sizes
        if reads or writes:
            self.call(costs.count_size, self._size(reads), self._size(writes))
        return self.finish()

    def _require_channel(self, home: Pattern, other: Pattern) -> None:
        """With declared channels, a rule without `state` may use only one that has none."""
        link, missing, found = (
            link_goal(home, other, Number(STATELESS)),
            Label("no channel"),
            Label("channel"),
        )
        self.look_up(link, self.keys(link.fields), literal(1), missing)
        self.jump(found)
        self.place(missing)
        self.call(fail, Fault.NO_CHANNEL, 0)
        self.place(found)

    def _read_slots_again(self) -> None:
        """An instance does not keep its wide variables, which would copy much of the configuration."""
        rule, ((_, reads), _) = self.rule, self.shape.sizes
        used = [*rule.makes, *rule.makes_other, *rule.into, *(rule.state or ()), *map(_extent, reads)]
        if not any(self.names.free(node) & set(rule.wide_variables) for node in used):
            return
        goals = [goal for goal in self.shape.irregular if goal.each]
        while goal := next(
            (g for g in goals if slots.binders_of(self, g) and slots.is_ready_to_fill(self, g)), None
        ):
            slots.fill(self, goal, is_listed=False, is_known_to_match=True)

    def _make(self) -> None:
        rule = self.rule
        for side, terms in enumerate((rule.makes, rule.makes_other)):
            if rule.kind == "divide":
                self._make_terms(terms, effects.new_legacy, literal(side), is_outside=False)
            elif terms:
                self._make_terms(
                    terms, effects.new_product, self.scope.cells[side], is_environment(rule.labels[side])
                )
        if rule.state:
            self._make_term(
                effects.new_product,
                self.scope.cells[WORLD],
                state_key(rule.state[1]),
                in_channel(rule.state[1]),
            )
        for daughter, label in enumerate(rule.into):
            padded = Counted(Pattern(label.name, (*label.fields, Number(0))))  # where a label has its cell
            self._make_term(effects.new_legacy, literal(daughter), label_key(label), padded)

    def _make_terms(self, terms: Terms, start: Operation, target: Operand, is_outside: bool) -> None:
        endless = self.shape.model.unlimited.heads if is_outside else ()
        for item in terms:
            made = [
                term
                for term in (item.terms if isinstance(item, Each) else (item,))
                if term.pattern.head not in endless
            ]
            if made and isinstance(item, Each):
                with self.loops(item.ranges):
                    for term in made:
                        self._make_term(start, target, object_key(term.pattern), term)
            elif made:
                self._make_term(start, target, object_key(made[0].pattern), made[0])

    def _make_term(self, start: Operation, target: Operand, kind: KindKey, term: Counted) -> None:
        count, amount = self.names.count(term, self.scope.variables), self.amount(term)
        if count:
            self._post(start, target, kind, term, amount)
        elif count is None:  # often 0, as a way to choose between products
            self.require(amount, absent := Label("count of 0"))
            with self.branch():
                self._post(start, target, kind, term, amount)
            self.place(absent)

    def _post(self, start: Operation, target: Operand, kind: KindKey, term: Counted, amount: Operand) -> None:
        fields = [self.field_value(field) for field in term.pattern.fields]
        product = self.call(start, target, self.kind(kind), amount, len(fields))
        for position, value in enumerate(fields):
            self.call(effects.set_field, product, position, value)

    def _size(self, terms: Terms) -> Operand:
        total = self.assign(self.register(), 0)
        for item in terms:
            match item:
                case Each((Counted(_, None),), (Range(_, _, _, None) as part,)):
                    self.call(searching.plus, total, self.length(part), into=total)
                case Each(counted, ranges):
                    with self.loops(ranges):
                        for term in counted:
                            self.call(searching.plus, total, self.amount(term), into=total)
                case _:
                    self.call(searching.plus, total, self.amount(item), into=total)
        return total


def _extent(item: Counted | Each) -> Counted | Each:
    """The term without its fields."""
    if isinstance(item, Each):
        return Each(tuple(Counted(Pattern(""), term.count) for term in item.terms), item.ranges)
    return Counted(Pattern(""), item.count)
