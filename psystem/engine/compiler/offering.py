"""The end of a search: add up the promoters, and write down the instance."""

from psystem.engine.compiler.goals import Goal, Use, is_put_off, may_overlap
from psystem.engine.compiler.plan import Label, Operand, literal
from psystem.engine.compiler.search import Search
from psystem.engine.compiler.sides import HOME, OTHER
from psystem.engine.compiler.writer import number
from psystem.engine.kernel.codes import UNLIMITED
from psystem.engine.kernel.layout import Cell, Take
from psystem.engine.kernel.match import offers, searching
from psystem.engine.kernel.tissue import arithmetic


def _wait_for_more(code: Search, goals: list[Goal], too_few: Label, then: Label) -> None:
    """A plain row that gains copies is fresh, but the others must be waited for."""
    code.jump(enough := Label("enough"))
    code.place(too_few)
    with code.branch():
        for goal in goals:
            code.wait_for(goal, code.known_keys(goal))
    code.jump(then)
    code.place(enough)


def _require_fit(code: Search, use: Use, too_few: Label) -> None:
    code.call(searching.clear_list, together := code.site(None))
    for goal, found in code.found.items():
        if goal.use is use:
            code.call(offers.list_take, together, *found, code.amount(goal.term))
    for goal, site in code.lists.items():
        if goal.use is use:
            code.call(offers.append_list, together, site)
    code.call(offers.list_fits, together, otherwise=too_few)


def complete(code: Search) -> Operand:
    """All that comes between finding the terms and offering the instance. Gives its weight."""
    _add_up_promoters(code)
    taken = [goal for goal in code.shape.goals if goal.use is Use.TAKE]
    if may_overlap(taken) and code.may_yet_fail():  # which it must not, unless there is an instance
        _require_fit(code, Use.TAKE, too_few := Label("too few objects"))
        _wait_for_more(code, [goal for goal in taken if goal in code.lists], too_few, code.fail)
    code.test_the_rest()
    return weigh(code)


def _add_up_promoters(code: Search) -> None:
    """If two may be one row. Those with a `_` are still open: any rows will do, if all fit together."""
    if not code.shared_promoters:
        return
    irregular = [goal for goal in code.shape.irregular if goal.use is Use.PROMOTE and not goal.endless]
    retry = too_few = Label("too few promoters")
    unnamed = {name: code.register(name=name) for goal in code.open for name in sorted(goal.unnamed)}
    for register in unnamed.values():
        code.assign(register, code.no_value(None))
    with code.branch():
        for goal in filter(irregular.__contains__, code.open):
            code.lists[goal], amount = code.site(None), code.amount(goal.term)
            again, absent = Label("next promoter"), Label("count of 0")
            code.call(searching.clear_list, code.lists[goal])
            code.require(amount, absent)
            with code.branch():
                keys = code.keys(goal.fields)
                row, next_row = code.look_up(goal, keys, amount, retry)
                code.bind_row(goal, keys, row)
                for name in goal.unnamed:
                    code.assign(unnamed[name], code.scope.variables[name])
                code.call(searching.clear_list, code.lists[goal])
                code.call(offers.list_take, code.lists[goal], code.holder(goal), code.bag(goal), row, amount)
            code.jump(absent)
            code.place(again)
            code.require(amount, retry)
            code.jump(next_row)
            code.place(absent)
            retry = again
        _require_fit(code, Use.PROMOTE, retry)
    _wait_for_more(code, irregular, too_few, code.fail)
    code.scope.variables.update(unnamed)


def weigh(code: Search) -> Operand:
    """One that is not valid is a problem, and counts as 1."""
    if code.rule.weight is None:
        return number(1)
    weight = code.call(arithmetic.as_weight, code.value(code.rule.weight), code.site(code.rule.weight.span))
    code.note_problem(weight)
    return code.call(arithmetic.either, weight, number(1))


def offer(code: Search, weight: Operand) -> None:
    shape, variables = code.shape, len(code.shape.variables)
    taken = shape.taken
    takes = [(*code.found[goal], code.amount(goal.term)) for goal in shape.take_offsets()]
    revisited = shape.goals[0] if is_put_off(code.rule, shape.model) else code.anchor
    anchor = [(*code.found[revisited], literal(0))] * shape.keeps_anchor
    ends = code.scope.cells[HOME], code.scope.cells[OTHER] if code.rule.other else literal(0, Cell)
    instance = code.call(offers.new_instance, *ends, variables + Take.WORDS * len(anchor + takes))
    for position, name in enumerate(shape.variables):
        code.call(
            offers.set_variable, instance, position, code.scope.variables.get(name) or code.no_value(None)
        )
    for position, take in enumerate(anchor + takes):
        code.call(offers.set_take, instance, variables + Take.WORDS * position, *take)
    irregular, times = [goal for goal in taken if goal in code.lists], literal(UNLIMITED)
    if irregular or may_overlap(taken):
        for goal in irregular:
            code.call(offers.add_listed_takes, instance, code.lists[goal], into=instance)
        first, too_few = variables + Take.WORDS * len(anchor), Label("too few objects")
        most: Operand = code.call(
            offers.times_afforded, instance, first, may_overlap(taken), otherwise=too_few
        )
        _wait_for_more(code, irregular, too_few, code.fail)
    else:
        most = times
        for _, _, row, amount in takes:
            most = code.call(offers.afforded, most, row, amount)
    only_once = code.rule.changes_cell or shape.model.semantics.mode in ("flat", "sequential")
    code.call(
        offers.offer,
        instance,
        most,
        only_once or (code.rule.error is not None and not taken),
        weight,
        code.problem,
    )
