"""What a model that was loaded in part still needs from the command line."""

from psystem.model.model import Model


def required_params(model: Model) -> list[str]:
    return [name for name in model.missing if name != "data" and name not in model.param_expressions]


def needed_options(model: Model) -> list[str]:
    return ["--data FILE"] * ("data" in model.missing) + [
        f"-p {name}=VALUE" for name in required_params(model)
    ]
