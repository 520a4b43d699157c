from psystem.language.evaluation.evaluator import Evaluator
from psystem.model.terms import format_multiset


def held(model, label="1"):
    return next(format_multiset(cell.objects) for cell in model.initial.cells if str(cell.label) == label)


def written_out(model):
    """Every rule of every family, as `home takes / takes_other other`."""
    evaluator = Evaluator({})

    def shown(rule, member):
        sent, received = (
            format_multiset(evaluator.multiset(side, member)) for side in (rule.takes, rule.takes_other)
        )
        return f"{evaluator.term(rule.home, member)} {sent} / {received} {evaluator.term(rule.other, member)}"

    return {shown(rule, member) for rule in model.rules for member in evaluator.expand(rule.ranges, {})}
