"""Builds the source of a pytest script from the events of a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from clicksight.export.assertions import build_assertions
from clicksight.export.literals import format_literal
from clicksight.export.statements import StatementBuilder
from gui_agent import AgentError
from gui_agent.trajectory.anchors import get_anchor_key
from gui_agent.trajectory.events import Anchor, CallEvent, EndEvent, Event, ResultEvent, ScreenChanges
from gui_protocol.errors import ActionError
from gui_protocol.results import StepCall
from gui_protocol.targets import ARGUMENT_PREFIXES, TargetRole

_FIND_POINT = '''def find_point(client, name, dx, dy):
    """Returns the point at an offset from the element `name`. A large offset depends on the layout."""
    client.move(name)  # scrolls it into view
    matches = client.find(name)
    assert matches and matches[0].sure, f"No element is clearly {name!r}."
    return matches[0].point.x + dx, matches[0].point.y + dy'''
_SECRETS_CHECK = '''@pytest.fixture(autouse=True)
def check_secrets():
    """A name that the file lacks would be typed as it is."""
    assert not SECRET_NAMES - dotenv_values(SECRETS_FILE).keys(), f"{SECRETS_FILE} must define {SECRET_NAMES}."'''


@dataclass(frozen=True)
class ScriptOptions:
    size: tuple[int, int]
    sight: str = "auto"
    secrets: Path | None = None
    allow_origins: Sequence[str] = ()
    block_origins: Sequence[str] = ()


@dataclass
class _RecordedStep:
    call: StepCall
    anchors: dict[TargetRole, Anchor | None]
    changes: list[ScreenChanges] = field(default_factory=list)
    """Of this step's call, and of the read-only calls after it."""


def build_script(events: Sequence[Event], options: ScriptOptions) -> str:
    """Raises AgentError if the run has no action, or has one that a script cannot repeat."""
    if not (steps := _collect_steps(events)):
        raise AgentError("The run has no completed action to export.")
    builder = StatementBuilder()
    keywords = [event.text for event in events if isinstance(event, EndEvent) and event.reason == "done"]
    keywords += [text for step in steps if step.call.action == "type" and len(text := step.call.arguments["text"]) > 2]
    body = list(_build_body(steps, builder, keywords))
    surfaces = sorted({step.call.surface for step in steps})
    secret_names = sorted({name for step in steps for name in step.call.secret_names})

    constants = [f"WINDOW_SIZE = {options.size}"] * ("browser" in surfaces)
    imports = builder.imports | {"import pytest", f"from gui_server import {', '.join(s.title() for s in surfaces)}"}
    if secret_names:
        imports |= {"from dotenv import dotenv_values"}
        constants.append(f"SECRETS_FILE = {format_literal(str(options.secrets or 'secrets.env'))}")
        constants.append(f"SECRET_NAMES = {{{', '.join(map(format_literal, secret_names))}}}")
    header = [
        '"""Exported from a recorded run. Check that the assertions state what the application must do."""',
        "\n".join(sorted(imports, key=lambda line: (line.startswith("from"), line))),
        "\n".join(constants),
    ]
    blocks = [
        "\n\n".join(filter(None, header)),
        *[_SECRETS_CHECK] * bool(secret_names),
        *(_format_fixture(surface, options, bool(secret_names)) for surface in surfaces),
        *[_FIND_POINT] * builder.uses_find_point,
        "\n    ".join([f"def test_recorded_run({', '.join(surfaces)}):", *body]),
    ]
    return "\n\n\n".join(blocks) + "\n"


def _collect_steps(events: Sequence[Event]) -> list[_RecordedStep]:
    steps: list[_RecordedStep] = []
    tool_name = ""
    for event in events:
        if isinstance(event, CallEvent):
            tool_name = event.name
        if not isinstance(event, ResultEvent):
            continue
        if not (event.steps or event.is_error or event.looked):
            raise AgentError(f"The run calls {tool_name!r} of another server, which a script cannot do. Use --play.")
        for index, step in enumerate(event.steps):
            if step.status == "completed" and step.call.affects_later_steps:
                keys = {role: get_anchor_key(index, len(event.steps), role) for role in ARGUMENT_PREFIXES}
                steps.append(_RecordedStep(step.call, {role: event.anchors.get(key) for role, key in keys.items()}))
        if steps and event.changes and event.steps[-1].call.surface == steps[-1].call.surface:
            steps[-1].changes.append(event.changes)
    return steps


def _build_body(steps: Sequence[_RecordedStep], builder: StatementBuilder, keywords: list[str]) -> Iterator[str]:
    for number, (call, anchors, changes) in enumerate(((s.call, s.anchors, s.changes) for s in steps), 1):
        try:
            yield builder.build_statement(call, anchors)
        except (AgentError, ActionError) as error:
            raise AgentError(f"Action {number} of {len(steps)}, {call.action!r}, cannot be exported. {error}") from None
        if call.action != "scroll":  # what it reveals depends on the window's size
            row_texts = [text for anchor in anchors.values() if anchor for text in anchor.row]
            yield from build_assertions(call.surface, changes, row_texts, keywords, call.action)


def _format_fixture(surface: str, options: ScriptOptions, has_secrets: bool) -> str:
    arguments: list[str] = ['sight="pixels"'] * (options.sight == "pixels") + ["secrets=SECRETS_FILE"] * has_secrets
    if surface == "browser":
        arguments[:0] = ["headless=True", "size=WINDOW_SIZE"]
        for name, origins in (("allow_origins", options.allow_origins), ("block_origins", options.block_origins)):
            arguments += [f"{name}=[{', '.join(map(format_literal, origins))}]"] * bool(origins)
    comment = '  # your own screen; virtual="COMMAND" runs a program on a private one' * (surface == "desktop")
    client = f"{surface.title()}({', '.join(arguments)})"
    return f"@pytest.fixture\ndef {surface}():\n    with {client} as client:{comment}\n        yield client"
