"""The API's requests and answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypedDict

TrustTier = Literal["normal", "quarantine"]
Scope = Literal["all", "session", "project", "knowledge", "messages"]


class Write(TypedDict, total=False):
    """One event of a batch, with the arguments of `write`."""

    content: str | None
    payload: Mapping[str, object] | None
    agent_id: str | None
    run_id: str | None
    scopes: Sequence[str] | None
    occurred_at: datetime | None


@dataclass(frozen=True)
class Receipt:
    """Says that a write is on disk. Pass `seq` as a pack's `min_seq`, in any process, to read it."""

    event_id: str
    seq: int
    trust_tier: TrustTier
    # These two are for a keyed fact, and the version is for a run's state.
    memory_id: str | None = None
    outcome: Literal["created", "unchanged", "superseded", "merged", "pending", "quarantined"] | None = None
    version: int | None = None


@dataclass(frozen=True)
class Event:
    """One record of the log."""

    id: str
    seq: int
    agent_id: str
    kind: str
    origin: Literal["person", "agent", "model", "tool", "client", "lore"]
    payload: Any
    text: str
    trust_tier: TrustTier
    scope_keys: list[str]
    occurred_at: datetime
    created_at: datetime
    run_id: str | None = None


@dataclass(frozen=True)
class EventPage:
    events: list[Event]
    covered_seq: int
    has_more: bool


@dataclass(frozen=True)
class Source:
    """Something that a pack cites."""

    id: str
    kind: Literal["semantic", "episodic", "procedural", "state", "event"]
    score: float
    section: Literal["rules", "records", "state", "recent"]


@dataclass(frozen=True)
class Pack:
    """Memory, rendered for a prompt. `[n]` in the text is `sources[n - 1]`."""

    text: str
    sources: list[Source]
    covered_seq: int
    extracted_seq: int
    embedded_seq: int
    freshness_lag_ms: int
    pack_hash: str
    tokens: int
    saved_tokens: int
    saved_usd: float
    truncated: bool
    degraded: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Result:
    """One thing that a search found."""

    id: str
    kind: str
    text: str
    score: float
    session_id: str
    seq: int
    time: datetime


@dataclass(frozen=True)
class State:
    """One key of working memory. A key under `hot/` has no `seq`."""

    key: str
    value: Any
    version: int
    scope_keys: list[str]
    seq: int | None = None
    agent_id: str | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True)
class Run:
    """One thread of events."""

    run_id: str
    created_at: datetime


@dataclass(frozen=True)
class Key:
    """A new key. Its secret, `key`, is shown this once, and is left out when the object is printed."""

    id: str
    key: str = field(repr=False)
    role: Literal["admin", "agent"]
    created_at: datetime
    agent_id: str | None = None


@dataclass(frozen=True)
class Status:
    """Who the caller is, and how far the project's log has been worked through."""

    project: str
    agent_id: str
    admin: bool
    trust_tier: TrustTier
    last_seq: int
    extracted_seq: int
    embedded_seq: int
    problems: list[str]
