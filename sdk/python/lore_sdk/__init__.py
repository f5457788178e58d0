"""The client of Lore's coordination API: `Lore`, or `AsyncLore` under asyncio."""

from ._async import AsyncLore
from ._errors import (
    ForbiddenError,
    InvalidRequestError,
    LoreError,
    NotFoundError,
    QuarantineWarning,
    RateLimitedError,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
    UnreachableError,
    VersionConflictError,
)
from ._payloads import fact, message, run_state
from ._sync import Lore
from ._types import Event, Key, Pack, Receipt, Result, Run, Source, State, Status, Write

__all__ = [
    "AsyncLore",
    "Event",
    "ForbiddenError",
    "InvalidRequestError",
    "Key",
    "Lore",
    "LoreError",
    "NotFoundError",
    "Pack",
    "QuarantineWarning",
    "RateLimitedError",
    "Receipt",
    "Result",
    "Run",
    "Source",
    "State",
    "Status",
    "TooLargeError",
    "UnauthorizedError",
    "UnavailableError",
    "UnreachableError",
    "VersionConflictError",
    "Write",
    "fact",
    "message",
    "run_state",
]
