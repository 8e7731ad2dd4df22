"""The `clipboard` action."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from grounding import quote_text
from gui_protocol.errors import ActionError
from gui_protocol.results import StepResult
from gui_protocol.targets import ResolvedTargets
from gui_server.actions.arguments import MAX_TEXT_LENGTH
from gui_server.actions.base import ActionSpec, BaseAction
from gui_server.actions.report_options import ReportOptions
from gui_server.settings import ServerSettings

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext

_MAX_OUTPUT_LENGTH = 12_000  # characters


@dataclass(frozen=True)
class ClipboardContent:
    text: str
    """At most `_MAX_OUTPUT_LENGTH` characters, and empty after a write."""
    length: int


class ClipboardAction(BaseAction[ClipboardContent]):
    """Read the desktop's clipboard, or with `text` set it."""

    spec: ClassVar = ActionSpec("clipboard", required_surface="desktop")
    text: str | None = Field(None, max_length=MAX_TEXT_LENGTH)

    @classmethod
    def is_available(cls, settings: ServerSettings) -> bool:
        return settings.clipboard and "desktop" in settings.surfaces

    @property
    def is_read_only(self) -> bool:
        return self.text is None

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> ClipboardContent:
        clipboard = context.surface.clipboard
        if not clipboard or not context.settings.clipboard:
            raise ActionError("denied", "Clipboard access is off. The user can enable it with --clipboard.")
        if not context.has_unreported_input:
            context.report_options = ReportOptions("none")
        else:  # the program may not have processed a preceding copy or paste shortcut
            await context.stability.wait_until_stable()
        if self.text is None:
            text = await clipboard.read_text()
            return ClipboardContent(text[:_MAX_OUTPUT_LENGTH], len(text))
        await clipboard.write_text(self.text)
        return ClipboardContent("", len(self.text))

    def format_summary(self, step: StepResult[ClipboardContent]) -> str:
        assert step.output
        text, length = step.output.text, step.output.length
        if self.text is not None:
            return f"Set the clipboard to {length} characters."
        if not length:
            return "The clipboard holds no text."
        suffix = f" (the first {_MAX_OUTPUT_LENGTH} of {length} characters)" if length > _MAX_OUTPUT_LENGTH else ""
        return f"Clipboard{suffix}: {quote_text(text)}"
