"""Builds the parts of a CallResult, in screenshot pixels."""

import asyncio
from copy import replace
from typing import Any

from grounding import Screen
from gui_protocol.results import ScreenState, StepResult
from gui_server.actions.context import SurfaceContext
from gui_server.actions.report_options import ReportOptions
from gui_server.observation.coordinates import CoordinateMapper
from gui_server.observation.element_diff import compute_element_diff
from gui_server.observation.screenshots import render_screenshot
from gui_server.runtime.result_redaction import mask_screen


def map_step_result(step: StepResult[Any], mapper: CoordinateMapper) -> StepResult[Any]:
    targets = {
        role: replace(
            target, point=mapper.map_point(target.point), element=target.element and mapper.map_element(target.element)
        )
        for role, target in step.targets.items()
    }
    if failure := step.failure:
        candidates = [replace(c, element=mapper.map_element(c.element)) for c in failure.candidates]
        failure = replace(
            failure, element=failure.element and mapper.map_element(failure.element), candidates=candidates
        )
    return replace(step, targets=targets, failure=failure)


async def report_screen(context: SurfaceContext) -> ScreenState | None:
    """Returns what `context.report_options` asks for, and records the screen as reported."""
    options, settings = context.report_options, context.settings
    if options.content == "none":
        return None
    if options.content != "changes":
        screen = context.latest_screen
        state = await build_screen_state(context, screen, options)
    elif settings.observe == "none":
        context.stability.mark_unobserved()
        return None
    else:
        previous, screen = context.diff_baseline, await context.observe_effect()
        diff = compute_element_diff(previous, screen) if previous and previous.size == screen.size else None
        has_image = settings.observe == "screenshot" or settings.tools == "computer"
        options = ReportOptions("heading" if diff else "elements", "plain" if has_image else "none")
        state = replace(await build_screen_state(context, screen, options), diff=diff)
    title = await context.surface.get_title()
    context.mark_reported(screen)
    snapshot = context.observer.latest and context.observer.latest.snapshot
    return replace(state, title=title, scroll_position=snapshot.scroll_position if snapshot else None)


async def build_screen_state(context: SurfaceContext, screen: Screen, options: ReportOptions) -> ScreenState:
    mapper, region = CoordinateMapper(screen.size), options.region
    visible = (e for e in screen.elements if not screen.is_label(e) and (not region or region.contains_point(e.point)))
    image = None
    if options.image != "none":
        masked_screen = await asyncio.to_thread(mask_screen, screen, context, len(context.secrets.secrets))
        image = render_screenshot(masked_screen, options.image == "marked", region)
    return ScreenState(
        context.surface.name,
        mapper.size,
        elements=list(map(mapper.map_element, visible)) if options.content == "elements" else None,
        is_zoomed=bool(region),
        image=image,
    )
