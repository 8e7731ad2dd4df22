"""What a result shows of the screen after its last step."""

from dataclasses import dataclass
from typing import Literal

from grounding import Box

ImageMode = Literal["plain", "marked", "none"]


@dataclass(frozen=True)
class ReportOptions:
    content: Literal["changes", "elements", "heading", "none"] = "changes"
    """Only "changes" observes again; "elements" and "heading" describe the step's own last observation."""
    image: ImageMode = "none"
    region: Box | None = None
    """In native pixels."""
