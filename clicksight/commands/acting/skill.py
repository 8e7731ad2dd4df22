"""Installs SKILL.md for a host that reads Agent Skills."""

import hashlib
import sys
from pathlib import Path

SKILL_DIRECTORIES = {
    "claude-code": ".claude/skills",
    "vscode": ".copilot/skills",
    "cursor": ".cursor/skills",
    "cline": ".cline/skills",
}
"""Relative to the home directory."""
_CHECKSUM_PREFIX = b"\n<!-- `clicksight config` updates this file unless it was edited. sha256: "


def install_skill(host: str) -> str:
    """Returns a message for the user. An existing file is replaced only if its checksum shows that it is unedited."""
    path = Path.home() / SKILL_DIRECTORIES[host] / "clicksight" / "SKILL.md"
    template = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    try:
        if path.exists() and (current := path.read_bytes()) != _append_checksum(
            current.rpartition(_CHECKSUM_PREFIX)[0]
        ):
            return f"Kept {path}, because it was edited. To install the current skill, delete it and run this again."
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_append_checksum(template.replace("PYTHON_EXECUTABLE", sys.executable).encode()))
    except OSError as error:  # the MCP entry is still usable
        return f"The skill was not installed: {error}"
    return f"Installed the skill for the acting commands: {path}"


def _append_checksum(content: bytes) -> bytes:
    return content + _CHECKSUM_PREFIX + hashlib.sha256(content).hexdigest().encode() + b" -->\n"
