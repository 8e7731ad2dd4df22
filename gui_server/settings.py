"""The options that the server was started with."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from gui_protocol.errors import ActionError

SurfaceChoice = Literal["desktop", "browser", "both"]
Sight = Literal["auto", "pixels"]
Observe = Literal["changes", "screenshot", "none"]
ToolSet = Literal["default", "minimal", "computer", "developer"]
Transport = Literal["stdio", "http", "sse"]


@dataclass(frozen=True)
class ServerSettings:
    surface: SurfaceChoice = "both"
    sight: Sight = "auto"
    observe: Observe = "changes"
    tools: ToolSet = "default"
    device: str = "auto"
    weights: Path | None = None
    backend: str | None = field(default=None, repr=False)
    headless: bool = False
    cdp: str | None = field(default=None, repr=False)
    profile: Path | None = None
    scale: float = 1.0
    viewport: tuple[int, int] = (1280, 720)
    schemes: tuple[str, ...] = ("http", "https")
    allowed_origins: tuple[str, ...] = ()
    blocked_origins: tuple[str, ...] = ()
    files: Path | None = None
    clipboard: bool = False
    secrets: Path | None = None
    monitor: int | None = None
    virtual: str | None = None
    """The command to run on a virtual desktop; "" starts an empty one."""

    def __post_init__(self) -> None:
        if self.sight not in get_args(Sight):
            raise ActionError("invalid_argument", f"sight must be auto or pixels, not {self.sight!r}.")
        if self.cdp and self.profile:
            raise ActionError("invalid_argument", "A --cdp browser has a profile. Give --cdp or --profile, not both.")
        if self.tools == "developer" and self.surface == "desktop":
            raise ActionError("invalid_argument", "--tools developer needs --surface browser or both.")
        if self.secrets and self.backend and not self.backend.removeprefix("assist:").startswith("local:"):
            message = "--secrets cannot be used with a remote --backend, which receives unmasked screenshots."
            raise ActionError("invalid_argument", message)
        if self.virtual is not None and self.surface == "browser":
            raise ActionError("invalid_argument", "--virtual needs --surface desktop or both.")

    @property
    def tool_sets(self) -> tuple[ToolSet, ...]:
        """The developer set includes the default set."""
        return ("default", "developer") if self.tools == "developer" else (self.tools,)

    @property
    def surfaces(self) -> tuple[str, ...]:
        return ("desktop", "browser") if self.surface == "both" else (self.surface,)
