"""The base class of actions. The MCP schema, `batch`, `computer`, scripts and replay all derive from its subclasses."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, create_model

from gui_protocol.results import Postcondition, StepResult
from gui_protocol.targets import (
    ARGUMENT_PREFIXES,
    ResolvedTargets,
    TargetIntent,
    TargetRole,
    flatten_target,
    parse_target,
)
from gui_server.actions.arguments import MODEL_CONFIG, Id, validate_arguments
from gui_server.settings import ServerSettings, ToolSet

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext

ACTION_CLASSES: dict[str, type[BaseAction[Any]]] = {}
"""By name, in order of definition."""
_TARGET_ARGUMENT_TYPES = {"target": str | None, "id": Id, "x": float | None, "y": float | None}


@dataclass(frozen=True)
class ActionSpec:
    name: str
    tool_sets: tuple[ToolSet, ...] = ("default",)
    is_read_only: bool = False
    is_batchable: bool = True
    targets: Mapping[TargetRole, TargetIntent] = field(default_factory=dict)
    """The action's Target fields, in the order in which the executor resolves them."""
    required_surface: str | None = None


class BaseAction[Output](BaseModel, ABC):
    """A subclass's fields are the tool's arguments, and its docstring is the description that a model reads."""

    model_config = MODEL_CONFIG
    spec: ClassVar[ActionSpec]

    surface: str | None = None

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "spec" in vars(cls):
            ACTION_CLASSES[cls.spec.name] = cls

    @property
    def is_read_only(self) -> bool:
        return self.spec.is_read_only

    def select_surface(self, settings: ServerSettings, current_surface: str) -> str:
        return self.spec.required_surface or self.surface or current_surface

    @abstractmethod
    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> Output:
        """`targets` are in native pixels. The output must be in screenshot pixels."""

    async def check_postcondition(
        self, context: SurfaceContext, targets: ResolvedTargets, output: Output
    ) -> Postcondition | None:
        """Checks the effect of `execute_step`, without sending input. It observes through `context.observe_effect`."""
        return None if self.is_read_only else Postcondition("not_checkable")

    def format_summary(self, step: StepResult[Output]) -> str:
        """Returns the text that reports the completed `step`. Only `format_result` calls it."""
        return ""

    @classmethod
    def is_available(cls, settings: ServerSettings) -> bool:
        is_in_tool_set = any(tool_set in cls.spec.tool_sets for tool_set in settings.tool_sets)
        return is_in_tool_set and cls.spec.required_surface in (None, *settings.surfaces)

    @classmethod
    def parse_arguments(cls, arguments: dict[str, Any]) -> Self:
        """Builds the action from the flat, unvalidated `arguments` of a tool call."""
        values = validate_arguments(cls.spec.name, build_argument_model(cls), arguments).model_dump(exclude_unset=True)
        targets: dict[str, Any] = {
            role: parse_target(values, role, cls.model_fields[role].is_required()) for role in cls.spec.targets
        }
        return cls(**{name: value for name, value in values.items() if name in cls.model_fields} | targets)

    def flatten_arguments(self) -> dict[str, Any]:
        """The inverse of `parse_arguments`, without `surface` and default values."""
        arguments = self.model_dump(exclude={"surface", *self.spec.targets}, exclude_defaults=True)
        for role in self.spec.targets:
            arguments |= flatten_target(getattr(self, role), role)
        return arguments


class Step(NamedTuple):
    """An action, and the tool call that produces it."""

    action: BaseAction[Any]
    tool: str
    arguments: dict[str, Any]

    @classmethod
    def from_action(cls, action: BaseAction[Any]) -> Self:
        return cls(action, action.spec.name, action.flatten_arguments())


@cache
def build_argument_model(action_class: type[BaseAction[Any]]) -> type[BaseModel]:
    """Returns the model of the tool's flat arguments, in which each Target field is `target`, `id`, `x` and `y`."""
    fields: dict[str, Any] = {}
    for name, info in action_class.model_fields.items():
        if prefix := [ARGUMENT_PREFIXES[role] for role in action_class.spec.targets if role == name]:
            fields |= {prefix[0] + key: (annotation, None) for key, annotation in _TARGET_ARGUMENT_TYPES.items()}
        else:
            fields[name] = info.annotation, info
    return create_model(action_class.spec.name, __config__=MODEL_CONFIG, __doc__=action_class.__doc__, **fields)
