"""Evaluating `claims` and `requires`."""

from collections.abc import Mapping

from psystem.errors import ModelError
from psystem.language.evaluation.evaluator import Evaluator
from psystem.language.evaluation.operations import show
from psystem.model.model import Claim, Param
from psystem.model.tree import names_in
from psystem.text.wording import listing


def claim_evaluator(params: Mapping[str, Param], steps: int, phase_steps: Mapping[str, int]) -> Evaluator:
    """An evaluator that knows `steps` and `steps(PHASE)`; a phase that is left out took no step."""
    evaluator = Evaluator({**params, "steps": float(steps)})
    evaluator.phase_steps, evaluator.spent = phase_steps, 0
    return evaluator


def claim_applies(claim: Claim, params: Mapping[str, Param]) -> bool:
    return claim.when is None or Evaluator(params).truth(claim.when)


def claim_holds(
    claim: Claim, params: Mapping[str, Param], steps: int, phase_steps: Mapping[str, int]
) -> bool:
    return claim_evaluator(params, steps, phase_steps).truth(claim.holds)


def enforce(requirement: Claim, evaluator: Evaluator) -> None:
    """Refuse the params if they do not meet the requirement."""
    if (requirement.when and not evaluator.truth(requirement.when)) or evaluator.truth(requirement.holds):
        return
    used = names_in(requirement.holds)
    values = [f"{name} = {show(value)}" for name, value in evaluator.params.items() if name in used]
    hint = f"Here {listing(values)}. Set a param with -p NAME=VALUE." if values else None
    raise ModelError(requirement.says, requirement.holds.span, hint)
