"""Reports a missing optional dependency with the command that installs it."""

from importlib.util import find_spec

from grounding.errors import GroundingError


def require_package(package: str, purpose: str, extra: str | None = None) -> None:
    if find_spec(package) is None:
        raise GroundingError(
            f"{purpose} needs {package}. In the clicksight source directory, run: pip install '.[{extra or package}]'"
        )
