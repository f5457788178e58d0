"""What can go wrong."""

from ._types import State


class LoreError(Exception):
    """A request that failed. `status` is 0 if no answer came, and `code` is empty if none came from Lore."""

    def __init__(self, message: str, status: int = 0, code: str = "") -> None:
        super().__init__(f"{message} ({code})" if code else message)
        self.status = status
        self.code = code


class UnreachableError(LoreError):
    """No answer came. A write may still have been stored."""


class InvalidRequestError(LoreError):
    """400."""


class UnauthorizedError(LoreError):
    """401."""


class ForbiddenError(LoreError):
    """403."""


class NotFoundError(LoreError):
    """It does not exist, or the caller may not see it. A wrong URL is a plain `LoreError`."""


class VersionConflictError(LoreError):
    """409. `current` is what the key holds, if the caller may see it."""

    current: State | None = None


class TooLargeError(LoreError):
    """413."""


class RateLimitedError(LoreError):
    """429. `retry_after` is how many seconds the server asked the caller to wait."""

    retry_after: float = 0


class UnavailableError(LoreError):
    """503."""


class QuarantineWarning(UserWarning):
    """A write was stored, but no other agent sees it yet."""
