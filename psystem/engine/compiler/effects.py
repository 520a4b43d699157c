"""Write the instructions that follow a booking: a rule's products, its cell's fate, and its costs."""

from contextlib import nullcontext
from dataclasses import replace

from psystem.engine.compiler.goals import CHANNEL, OTHER, STATELESS, WORLD, Surroundings, is_environment
from psystem.engine.compiler.names import Names
from psystem.engine.compiler.scanning import Scanner
from psystem.engine.instructions import Op, Scan
from psystem.engine.layout import Fault, Top
from psystem.model.syntax import Binary, Call, Counted, Each, Number, Pattern, Range, Terms


def fixed_size(names: Names, terms: Terms) -> tuple[int, Terms]:
    """The number of objects in those terms whose size the params settle, and the other terms."""
    total, varying = 0, []
    for item in terms:
        if isinstance(item, Each):
            indices = [part.index for part in item.ranges]
            repeats, counts = names.slots(item), [names.count(term, indices) for term in item.terms]
        else:
            repeats, counts = 1, [names.count(item)]
        if repeats is None or None in counts:
            varying.append(item)
        else:
            total += repeats * sum(filter(None, counts))
    return total, tuple(varying)


def read_terms(names: Names) -> Terms:
    """An inhibitor term is one read, whatever its count."""
    rule = names.rule
    tests = [
        replace(item, terms=tuple(Counted(term.pattern) for term in item.terms))
        if isinstance(item, Each)
        else Counted(item.pattern)
        for item in rule.inhibitors
    ]
    return (*rule.takes, *rule.takes_other, *rule.promoters, *tests)


class Effects:
    def __init__(self, scanner: Scanner, surroundings: Surroundings) -> None:
        self.scanner, self.surroundings, self.kinds = scanner, surroundings, surroundings.kinds
        self.code, self.image, self.names, self.rule = (
            scanner.code,
            scanner.image,
            scanner.names,
            scanner.rule,
        )

    def require_channel(self) -> None:
        """With declared channels, a rule without `state` may use only one that has none."""
        if self.surroundings.channel(self.names) != Number(STATELESS):
            scan = self.scanner.scan_goal(Op.SCAN, self.surroundings.link(self.names, Number(STATELESS)))
            self.image.emit(Op.JUMP, self.image.here + 4)
            self.image.words[scan + Scan.FAIL] = self.code.emit(None, Op.COMPLAIN, Fault.NO_CHANNEL)

    def make(self) -> None:
        rule = self.rule
        if rule.error is not None:
            self.code.emit(None, Op.COMPLAIN, Fault.REFUSED)
            return
        if rule.kind == "divide":
            for daughter, terms in enumerate((rule.makes, rule.makes_other)):
                self._make_terms(terms, Top.LEGACIES, self.image.holding(daughter), outside=False)
        else:
            for side, label in enumerate(rule.labels):
                terms = rule.makes_other if side == OTHER else rule.makes
                self._make_terms(terms, Top.PRODUCTS, self.scanner.cell(side), is_environment(label.head))
        if rule.state:
            channel = CHANNEL if CHANNEL.name in self.code.bound else self.surroundings.channel(self.names)
            state = replace(rule.state[1], fields=(channel, *rule.state[1].fields))
            self._emit(
                Top.PRODUCTS, self.scanner.cell(WORLD), self.kinds.state(rule.state[1].head), Counted(state)
            )
        for daughter, label in enumerate(rule.into):
            padded = Counted(Pattern(label.name, (*label.fields, Number(0))))  # where a label has its cell
            self._emit(Top.LEGACIES, self.image.holding(daughter), self.kinds.label(label.head), padded)
        if rule.changes_cell:
            self.image.emit(Op.FATE, self.scanner.record)

    def _make_terms(self, terms: Terms, buffer: int, cell: int, outside: bool) -> None:
        for item in terms:
            made = item.terms if isinstance(item, Each) else (item,)
            kept = [term for term in made if not (outside and term.pattern.head in self.surroundings.endless)]
            with self.code.loops(item.ranges) if kept and isinstance(item, Each) else nullcontext():
                for term in kept:
                    self._make_term(term, buffer, cell)

    def _make_term(self, term: Counted, buffer: int, cell: int) -> None:
        kind, count = self.kinds.object(term.pattern), self.names.count(term, self.code.bound)
        if count:
            self._emit(buffer, cell, kind, term)
        elif count is None:  # often 0, as a way to choose between products
            skip = self.image.emit(Op.PRUNE, 0, self.code.amount(term))
            with self.code.branch():
                self._emit(buffer, cell, kind, term)
            self.image.words[skip + 1] = self.image.here

    def _emit(self, buffer: int, cell: int, kind: int, term: Counted) -> None:
        fields = [self.code.value(field) for field in term.pattern.fields]
        self.image.emit(Op.EMIT, buffer, cell, kind, self.code.amount(term), *fields)

    def tally(self, reads: Terms, writes: Terms) -> None:
        if reads or writes:
            self.image.emit(Op.TALLY, self.scanner.record, self._size(reads), self._size(writes))

    def _as_one_term(self, item: Counted | Each) -> Counted | Each:
        """A term of the same size, if that saves a loop."""
        match item:
            case Each((Counted(pattern, None),), (Range(_, low, high, None),)):
                size = Binary("+", Binary("-", high, low), Number(1))
                return Counted(pattern, Call("max", (size, Number(0))))
        return item

    def _size(self, terms: Terms) -> int:
        if not terms:
            return self.image.holding(0)
        total = self.image.reserve()
        self.image.emit(Op.COPY, total, self.image.holding(0))
        for item in map(self._as_one_term, terms):
            with self.code.loops(item.ranges) if isinstance(item, Each) else nullcontext():
                for term in item.terms if isinstance(item, Each) else (item,):
                    self.image.emit(Op.ADD_COUNT, total, self.code.amount(term))
        return total
