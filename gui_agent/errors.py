"""The package's exception type."""


class AgentError(Exception):
    """The message gives the cause and the next step."""
