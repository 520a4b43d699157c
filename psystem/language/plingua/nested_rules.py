"""P-Lingua's rules for one membrane, its parent and its children: u [v [w]'k]'h --> u' [v' [w']'k]'h."""

from psystem.errors import ModelError
from psystem.language.plingua.draft import Draft
from psystem.language.plingua.symbolic import Symbolic, node
from psystem.language.plingua.tissue_rules import Keys
from psystem.language.plingua.written import Item, Region, WrittenRule
from psystem.model.model import CellState, NewCell, Relative
from psystem.model.syntax import Binary, Expression
from psystem.model.tree import any_of


def membrane_rule(draft: Draft, written: WrittenRule, is_gated: bool) -> Keys:
    taken, (home,), given, after, _ = written.sides()
    if not (is_gated or taken or home.bag or any(child.bag for child in home.inner)):
        raise ModelError("nothing sets this rule off", written.span, "Put an object on its left side.")
    keys: Keys = {"kind": "evolve", "home": draft.label(home.label), "takes": draft.bag(home.bag)}
    if not after:  # what it makes reaches the parent with all the rest
        emptied = tuple(child._replace(bag=()) for child in home.inner)
        after, given = (home._replace(bag=given, dissolves=True, inner=emptied),), ()
    if taken or given:
        keys["parent"] = Relative(None, draft.bag(taken), draft.bag(given))
    keys["makes"] = draft.bag(after[0].bag)
    keys["cell_state"] = _charge(draft, home, *after)
    if any(region.label != home.label for region in after):
        keys.update(kind="relabel", into=tuple(draft.label(region.label) for region in after))
    if after[1:]:
        if after[2:] or any(region.inner or region.dissolves for region in (home, *after)):
            hint = "Write [a]'h --> [b] [c]. Each daughter gets a copy of all that the membrane holds."
            raise ModelError("this kind of division is not supported", written.span, hint)
        return keys | {"kind": "divide", "makes_other": draft.bag(after[1].bag)}
    if after[0].dissolves:
        keys.pop("into", None)
        keys.update(kind="dissolve" if is_gated else "evolve", dissolves=not is_gated)
        keys["cell_state"] = _charge(draft, home)
    return keys | _inner(draft, written, home.inner, after[0].inner) if home.inner or after[0].inner else keys


def _charge(draft: Draft, before: Region, *after: Region) -> CellState | None:
    if not draft.is_charged:
        return None
    changed = after if any(region.charge != before.charge for region in after) else ()
    return CellState(
        draft.pattern(before.charge, ()), tuple(draft.pattern(new.charge, ()) for new in changed)
    )


def _inner(draft: Draft, written: WrittenRule, before: tuple[Region, ...], after: tuple[Region, ...]) -> Keys:
    """A membrane on the right is the one of its label on the left, if there is one, or else is new."""
    if any(region.dissolves for region in after):
        hint = "Give the inner membrane a rule of its own."
        raise ModelError("a rule that dissolves an inner membrane is not supported", written.span, hint)
    unmatched: dict[Item, list[Region]] = {}
    for region in reversed(after):
        unmatched.setdefault(region.label, []).append(region)
    children = []
    for old in before:
        if not unmatched.get(old.label):
            message = f"the inner membrane {draft.shown(old.label)} is missing from the right side"
            raise ModelError(message, written.span, "Write it on both sides.")
        new = unmatched[old.label].pop()
        takes, makes, state = draft.bag(old.bag), draft.bag(new.bag), _charge(draft, old, new)
        children.append(Relative(draft.label(old.label), takes, makes, state=state))
    created = [region for regions in unmatched.values() for region in regions][::-1]
    creates = (
        NewCell(draft.label(new.label), draft.bag(new.bag), draft.state(new.charge)) for new in created
    )
    return {"children": tuple(children), "creates": tuple(creates)}


def outside_skin(draft: Draft, written: WrittenRule, keys: Keys) -> Keys | None:
    """The skin never divides or dissolves. None if the rule is left with no other membrane."""
    cells, (name, fields) = draft.tissue.cells, written.labels[written.layout.left[0].position]
    skin = cells[0].label
    if draft.tissue.outside or (name, len(fields)) != (skin[0], len(skin[1])):
        return keys
    pairs = list(zip(fields, skin[1], strict=True))
    if any(field != value and not isinstance(field, Symbolic) for field, value in pairs):
        return keys
    if skin in draft.inner_labels:
        message = "this rule would divide or dissolve the skin, whose label an inner membrane has too"
        raise ModelError(message, written.span, "Give the skin a label of its own.")
    tests: list[Expression] = [
        Binary("!=", node(field), node(value)) for field, value in pairs if field != value
    ]
    if not tests:
        draft.tissue.warn("the skin never divides or dissolves, so this rule is left out", written.span)
        return None
    return keys | {"guard": any_of(tests)}
