"""Where an action goes, and the flat tool arguments that express it. Points are in screenshot pixels."""

from dataclasses import dataclass
from typing import Any, Literal

from grounding import Element as Element  # the agent imports these two from here
from grounding import Point as Point
from gui_protocol.errors import ActionError

type TargetRole = Literal["target", "destination"]
type TargetIntent = Literal["hover", "press", "type"]
"""What an action does at a target, which decides how strictly it is verified."""
ARGUMENT_PREFIXES: dict[TargetRole, str] = {"target": "", "destination": "to_"}
TARGET_ARGUMENTS = ("target", "id", "x", "y")


@dataclass(frozen=True)
class PhraseTarget:
    phrase: str


@dataclass(frozen=True)
class IdTarget:
    id: int


@dataclass(frozen=True)
class PointTarget:
    x: float
    y: float


@dataclass(frozen=True)
class PointerTarget:
    """The current pointer position. Only the `computer` tool produces it."""


type Target = PhraseTarget | IdTarget | PointTarget | PointerTarget


@dataclass(frozen=True)
class ResolvedTarget:
    point: Point
    element: Element | None = None
    is_hit_tested: bool = False
    """The surface blocks a press that would miss `element`."""


type ResolvedTargets = dict[TargetRole, ResolvedTarget]


def parse_target(arguments: dict[str, Any], role: TargetRole, is_required: bool = False) -> Target | None:
    """Returns the target that the validated flat `arguments` give for `role`, or None if they give none."""
    prefix = ARGUMENT_PREFIXES[role]
    match [arguments.get(prefix + name) for name in TARGET_ARGUMENTS]:
        case [None, None, None, None] if not is_required:
            return None
        case [str(phrase), None, None, None]:
            return PhraseTarget(phrase)
        case [None, int(element_id), None, None]:
            return IdTarget(element_id)
        case [None, None, int(x) | float(x), int(y) | float(y)]:
            return PointTarget(x, y)
    forms = f"`{prefix}target`, or `{prefix}id`, or both `{prefix}x` and `{prefix}y`"
    raise ActionError("invalid_argument", f"Give the {role} in exactly one way: {forms}.")


def flatten_target(target: Target | None, role: TargetRole) -> dict[str, Any]:
    prefix = ARGUMENT_PREFIXES[role]
    if isinstance(target, PhraseTarget):
        return {prefix + "target": target.phrase}
    return {prefix + name: value for name, value in vars(target).items()} if target else {}


def get_coordinate_argument(computer_arguments: dict[str, Any], role: TargetRole) -> str:
    """Returns the name of the `computer` argument that holds the point for `role`."""
    is_drag_start = role == "target" and computer_arguments.get("action") == "left_click_drag"
    return "start_coordinate" if is_drag_start else "coordinate"


def extract_target(tool: str, arguments: dict[str, Any], role: TargetRole) -> Target | None:
    """Returns the target that the validated `arguments` of a call to `tool` give for `role`, or None."""
    if tool != "computer":
        return parse_target(arguments, role)
    has_role = role == "target" or arguments.get("action") == "left_click_drag"
    coordinate = arguments.get(get_coordinate_argument(arguments, role))
    return PointTarget(*coordinate) if has_role and coordinate else None


def replace_target(tool: str, arguments: dict[str, Any], role: TargetRole, target: Target) -> dict[str, Any]:
    """Returns the `arguments` of a call to `tool` with `target` in `role`. `computer` takes only a PointTarget."""
    if tool == "computer":
        assert isinstance(target, PointTarget)
        return arguments | {get_coordinate_argument(arguments, role): [target.x, target.y]}
    replaced_names = {ARGUMENT_PREFIXES[role] + name for name in TARGET_ARGUMENTS}
    return {k: v for k, v in arguments.items() if k not in replaced_names} | flatten_target(target, role)
