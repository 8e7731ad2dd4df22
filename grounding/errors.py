"""The package's exceptions."""


class GroundingError(Exception):
    """An error that the user can correct. The message states the cause and the fix."""


class CudaError(GroundingError):
    """A CUDA device is present, but an operation on it failed."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"CUDA is unusable ({self.reason}). Set the device to 'cpu'."
