"""The tool sets, and the parsing of a tool call into steps."""

from importlib import import_module
from typing import Annotated, Any

from pydantic import BaseModel, Field

from gui_protocol.errors import ActionError
from gui_server.actions.arguments import FROM_JSON, MODEL_CONFIG, validate_arguments
from gui_server.actions.base import ACTION_CLASSES, BaseAction, Step, build_argument_model
from gui_server.actions.computer import ComputerCall
from gui_server.settings import ServerSettings

MAX_STEPS = 100
_MODULES = [
    f"gui_server.actions.{name}"
    for name in (
        "queries",
        "pointer",
        "keyboard",
        "waiting",
        "navigation",
        "windows",
        "clipboard",
        "devtools",
        "expectations",
    )
]
"""The modules that define actions, in the order of the tool list."""
for _module in _MODULES:
    import_module(_module)


class BatchCall(BaseModel):
    """Do several actions, then observe once. A step is `tool` plus that tool's arguments, e.g.
    {"tool":"type","target":"Name","text":"Ada"}. Stops at the first error and says what ran."""

    model_config = MODEL_CONFIG
    surface: str | None = None
    steps: Annotated[list[dict[str, Any]], FROM_JSON] = Field(min_length=1, max_length=MAX_STEPS)


def get_action_classes(settings: ServerSettings) -> dict[str, type[BaseAction[Any]]]:
    """Returns the actions that are tools of their own under `settings`."""
    classes = sorted(ACTION_CLASSES.values(), key=lambda action_class: _MODULES.index(action_class.__module__))
    return {action_class.spec.name: action_class for action_class in classes if action_class.is_available(settings)}


def get_batchable_classes(settings: ServerSettings) -> dict[str, type[BaseAction[Any]]]:
    return {name: cls for name, cls in get_action_classes(settings).items() if cls.spec.is_batchable}


def get_argument_models(settings: ServerSettings) -> dict[str, type[BaseModel]]:
    """Returns the model of every tool's arguments, by tool name."""
    models = {name: build_argument_model(cls) for name, cls in get_action_classes(settings).items()}
    if settings.tools == "computer":
        return {"computer": ComputerCall} | models
    return models if settings.tools == "minimal" else models | {"batch": BatchCall}


def parse_call(tool: str, arguments: dict[str, Any], settings: ServerSettings) -> list[Step]:
    """`tool` must be a key of `get_argument_models`. Every step is validated before the first one runs."""
    if tool == "computer":
        call = validate_arguments(tool, ComputerCall, arguments)
        action = call.build_action().model_copy(update={"surface": call.surface})
        return [Step(action, tool, call.model_dump(exclude={"surface"}, exclude_defaults=True))]
    if tool != "batch":
        return [Step.from_action(ACTION_CLASSES[tool].parse_arguments(arguments))]
    batch, steps = validate_arguments(tool, BatchCall, arguments), []
    for number, step in enumerate(batch.steps, 1):
        try:
            steps.append(_parse_batch_step(step, batch.surface if number == 1 else None, settings))
        except ActionError as error:
            raise ActionError(error.failure.code, f"No step ran, because step {number} is invalid. {error}") from None
    return steps


def _parse_batch_step(step: dict[str, Any], default_surface: str | None, settings: ServerSettings) -> Step:
    """Accepts the tool's name under `tool`, `action` or `name`, and its arguments beside it, nested, or both."""
    arguments, classes = dict(step), get_batchable_classes(settings)
    tool = arguments.pop(next((key for key in ("tool", "action", "name") if key in step), "tool"), None)
    if not isinstance(tool, str) or tool not in classes:
        raise ActionError("invalid_argument", f"`tool` must be one of: {', '.join(classes)}.")
    for key in ("arguments", "args"):
        if isinstance(arguments.get(key), dict):
            arguments |= {name: value for name, value in arguments.pop(key).items() if value is not None}
    arguments["surface"] = arguments.get("surface") or default_surface
    return Step.from_action(classes[tool].parse_arguments(arguments))
