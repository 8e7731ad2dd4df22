"""Selects an option of a select or combobox. It scrolls by wheel, because an arrow key can change the selection."""

from collections.abc import Iterable, Sequence
from copy import replace
from typing import TYPE_CHECKING

from grounding import Box, Element, Point, quote_text
from gui_protocol.errors import ActionError
from gui_protocol.results import Postcondition
from gui_protocol.targets import IdTarget
from gui_server.actions.postconditions import CONFIRMED, FIELD_GONE, NOT_CHECKABLE
from gui_server.surfaces.fields import FieldState
from gui_server.surfaces.keys import Chord

if TYPE_CHECKING:
    from grounding import Screen
    from gui_server.actions.context import SurfaceContext

_MAX_SCROLLS = 60
_MAX_LISTED_OPTIONS = 40
_OPTION_KINDS = ("option", "menuitem")


async def assign_option(context: SurfaceContext, field: FieldState, text: str, keep_selected: bool) -> Postcondition:
    """Selects one of `field.options` without opening the list. `field` must be the current field."""
    screen = context.latest_screen if context.observer.latest else await context.observe_screen()
    names = _rank_names(field.options, text)
    template = Element(0, "option", "", Box(0, 0, 1, 1), Point(0, 0), 1)
    if not (option := _match_option(screen, [replace(template, text=name) for name in names], text)):
        raise _create_missing_option_error(names if len(field.options) > len(names) else field.options)
    access = context.begin_input().field_access
    assert access
    await access.assign_value(option.text, keep_selected)
    await context.stability.wait_until_stable()
    if (actual := await access.read_typed_value()) is None:
        return FIELD_GONE
    is_selected = option.text in actual.split("\n")
    return CONFIRMED if is_selected else Postcondition("failed", "the select has another value", option.text, actual)


async def select_option(context: SurfaceContext, control: Element, text: str) -> Postcondition | None:
    """Opens the list of `control`, and clicks the option. Returns None if no list opens, as for a spin box."""
    initial = context.latest_screen
    is_exact = control.id in context.node_ids
    background = {
        (e.text, e.point.y // 4) for e in initial.elements if not (control.expanded and e.kind in _OPTION_KINDS)
    }

    async def observe_options() -> list[Element]:
        elements = [e for e in (await context.observe_screen()).elements if e.text and e.id != control.id]
        added = [e for e in elements if (e.text, e.point.y // 4) not in background]
        exact_options = [e for e in added if e.kind in _OPTION_KINDS and not e.is_estimated]
        return exact_options or [e for e in added if e.kind not in ("select", "field")]

    if not control.expanded:
        await _click_element(context, control)
    options = await observe_options()
    initial_options = [e for e in initial.elements if e.kind == "option"]
    if not options and initial_options and not any(e.kind == "option" for e in context.latest_screen.elements):
        background -= {(e.text, e.point.y // 4) for e in initial_options}
        await _click_element(context, control)  # the list was open, and the first click closed it
        options = await observe_options()

    access, names = context.surface.field_access, dict.fromkeys(e.text for e in options)
    if access and not _match_option(context.latest_screen, options, text):
        search_field = await access.read_field()
        if await access.reveal_option(text):
            context.begin_input()
            options = await observe_options()
        elif search_field and search_field.kind == "line" and (options or is_exact):
            await access.set_selection("all")
            await context.begin_input().type_text(text)
            options = await observe_options()
    if not options and not names:
        return None

    for direction in (1, -1):
        for _ in range(_MAX_SCROLLS):
            if option := _match_option(context.latest_screen, options, text):
                await _click_element(context, option)
                return _check_selection(await context.observe_effect(), control, option, is_exact)
            if not options:
                break
            names |= dict.fromkeys(e.text for e in options)
            notches = direction * max(1, len(options) // 5)
            await context.begin_input().scroll_wheel(options[len(options) // 2].point, 0, notches)
            previous, options = options, await observe_options()
            if [e.text for e in previous] == [e.text for e in options]:
                break
    if len(options) > 1 and not (is_exact and context.surface.navigator):
        # A native popup grabs all input, and takes the key itself. In a page, it could close a dialog as well.
        await context.begin_input().press_chord(Chord((), "escape"))
    raise _create_missing_option_error(names)


def _match_option(screen: Screen, options: Sequence[Element], text: str) -> Element | None:
    options = [option for option in options if not option.label_box]
    for normalize in (str, lambda name: " ".join(name.casefold().split())):
        if exact := [option for option in options if normalize(option.text) == normalize(text)]:
            return next((option for option in exact if _is_enabled(option)), None)
    matches = replace(screen, elements=options, locator_override=None).locate(text[:1000]) if text.strip() else []
    return matches[0].element if matches and matches[0].sure and _is_enabled(matches[0].element) else None


def _is_enabled(option: Element) -> bool:
    return option.is_estimated or not option.disabled


def _rank_names(names: Sequence[str], text: str) -> list[str]:
    from rapidfuzz import fuzz, process

    return [
        name
        for name, *_ in process.extract(
            text, names, scorer=fuzz.ratio, processor=str.casefold, limit=_MAX_LISTED_OPTIONS
        )
    ]


async def _click_element(context: SurfaceContext, element: Element) -> None:
    point = element.point
    if element.id in context.node_ids:
        point = (await context.acquirer.acquire_target(IdTarget(element.id), "press", None, True)).point
    await context.begin_input().click_point(point, "left", 1, ())


def _check_selection(screen: Screen, control: Element, option: Element, is_exact: bool) -> Postcondition:
    overlapping = [e for e in screen.elements if control.box.intersect_box(e.box).area and e.kind not in _OPTION_KINDS]
    is_marked = any(e.id == option.id and (e.selected or e.checked) for e in screen.elements)
    shown = [value for e in overlapping for value in (e.value, e.text) if value]
    if (
        is_marked
        or option.text in shown
        or any(option.text in value != control.value for value in shown if value != control.text)
    ):
        return CONFIRMED
    current = next((e for e in overlapping if e.id == control.id), None)
    if is_exact and current and current.value and current.value == control.value:
        return Postcondition("failed", "the select kept its value", option.text, current.value)
    return NOT_CHECKABLE


def _create_missing_option_error(names: Iterable[str]) -> ActionError:
    listed = ", ".join(quote_text(name[:40]) for name in list(names)[:_MAX_LISTED_OPTIONS])
    return ActionError("option_not_found", f"That select has no such option. `type` one of these into it: {listed}")
