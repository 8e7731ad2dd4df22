"""Builds the tool list from the action classes, in the subset of JSON Schema that every host and provider accepts."""

from functools import cache
from typing import Any

from mcp.types import Tool, ToolAnnotations
from pydantic import BaseModel

from gui_server.actions.base import ACTION_CLASSES, build_argument_model
from gui_server.actions.registry import get_argument_models, get_batchable_classes
from gui_server.settings import ServerSettings

_SUPPORTED_KEYWORDS = ("type", "enum", "items")


def build_tool_list(settings: ServerSettings) -> list[Tool]:
    return [_build_tool(name, model, settings) for name, model in get_argument_models(settings).items()]


def _build_tool(name: str, model: type[BaseModel], settings: ServerSettings) -> Tool:
    schema, spec = _get_json_schema(model), ACTION_CLASSES[name].spec if name in ACTION_CLASSES else None
    has_monitors = "desktop" in settings.surfaces and settings.tools != "minimal"
    omitted = ("surface",) if has_monitors else ("surface", "monitor")
    properties = {key: _simplify_schema(value) for key, value in schema["properties"].items() if key not in omitted}
    if name == "batch":
        properties["steps"]["items"] = _build_step_schema(settings)
    if len(settings.surfaces) > 1 and not (spec and spec.required_surface):
        properties["surface"] = {"type": "string", "enum": list(settings.surfaces)}
    required = {"required": schema["required"]} if "required" in schema else {}
    return Tool(
        name=name,
        description=" ".join(schema["description"].split()),
        input_schema={"type": "object", "properties": properties} | required,
        # The other hints default to open-world and destructive, which is true of any click.
        annotations=ToolAnnotations(read_only_hint=bool(spec and spec.is_read_only)),
    )


@cache
def _get_json_schema(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema()


def _build_step_schema(settings: ServerSettings) -> dict[str, Any]:
    """Lists every argument of every batchable action, because some hosts drop arguments that a schema omits."""
    classes = get_batchable_classes(settings)
    properties = {"tool": {"type": "string", "enum": list(classes)}}
    for name, action_class in classes.items():
        arguments = _build_tool(name, build_argument_model(action_class), settings).input_schema["properties"]
        properties |= {key: {"type": value["type"]} for key, value in arguments.items()}
    return {"type": "object", "properties": properties, "required": ["tool"]}


def _simplify_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Expresses an optional argument by its absence from `required`, not as a union with null."""
    simplified = {key: value for key, value in schema.get("anyOf", [schema])[0].items() if key in _SUPPORTED_KEYWORDS}
    return simplified | ({"default": schema["default"]} if schema.get("default") else {})
