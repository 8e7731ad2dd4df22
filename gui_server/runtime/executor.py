"""Runs one step: resolves its targets, and executes its action."""

from copy import replace
from typing import Any

from grounding import GroundingError
from gui_protocol.errors import ActionError, Failure, convert_error
from gui_protocol.results import Postcondition, StepCall, StepResult
from gui_protocol.targets import ResolvedTargets
from gui_server.actions.base import BaseAction
from gui_server.actions.context import SurfaceContext
from gui_server.actions.report_options import ReportOptions
from gui_server.runtime.result_builder import map_step_result

_PRE_INPUT_CODES = ("invalid_argument", "stale_target", "denied", "busy", "surface_unavailable")
"""A surface raises these before the operation reaches the program."""


async def execute_action(action: BaseAction[Any], call: StepCall, context: SurfaceContext) -> StepResult[Any]:
    """Returns a result in screenshot pixels, whether the action succeeds or fails."""
    context.report_options, context.effect_screen, context.effect_error = ReportOptions(), None, None
    initial_input_count = context.input_count
    targets: ResolvedTargets = {}
    try:
        for role, intent in action.spec.targets.items():
            if target := getattr(action, role):
                targets[role] = await context.acquirer.acquire_target(
                    target, intent, context.last_reported_screen, context.has_unreported_input, can_scroll=not targets
                )
                if targets[role].element and not context.diff_baseline:
                    context.diff_baseline = context.latest_screen
        output = await action.execute_step(context, targets)
        postcondition = await _check_postcondition(action, context, targets, output)
        result = StepResult(call, "completed", targets, output, postcondition=postcondition)
        if postcondition and postcondition.outcome == "failed":
            failure = Failure("postcondition_failed", f"Input was sent, but {postcondition.detail}.")
            result = replace(result, status="partial", failure=failure)
    except (ActionError, GroundingError) as error:
        failure = convert_error(error)
        was_input_sent = context.input_count - initial_input_count > (failure.code in _PRE_INPUT_CODES)
        result = StepResult(call, "partial" if was_input_sent else "refused", targets, failure=failure)
    return map_step_result(result, context.acquirer.mapper) if context.acquirer.mapper else result


async def _check_postcondition(
    action: BaseAction[Any], context: SurfaceContext, targets: ResolvedTargets, output: Any
) -> Postcondition | None:
    try:
        return await action.check_postcondition(context, targets, output)
    except (ActionError, GroundingError) as error:  # the input was sent, so a caller must not repeat it
        context.effect_error = error
        return Postcondition("not_checkable", "the screen could not be observed")
