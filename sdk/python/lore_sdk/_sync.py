"""The blocking client."""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Concatenate, ParamSpec, Self, TypeVar

import httpx

from . import _calls as calls
from ._core import Answer, Core, Steps
from ._types import Event

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(call: Callable[Concatenate[Core, P], Steps[T]]) -> Callable[Concatenate["Lore", P], T]:
    def method(self: "Lore", /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps = call(self, *args, **kwargs)
        answer: Answer = None
        while True:
            try:
                step = steps.send(answer)
            except StopIteration as end:
                result: T = end.value
                return result
            try:
                if isinstance(step, httpx.Request):
                    answer = self._http.send(step)
                else:
                    time.sleep(step)
            except httpx.RequestError as error:
                answer = error

    functools.update_wrapper(method, call)
    return method


class Lore(Core):
    """A client of one project of one Lore. Threads may share it."""

    write = _blocking(calls.write)
    write_batch = _blocking(calls.write_batch)
    pack = _blocking(calls.pack)
    recall = _blocking(calls.recall)
    get_state = _blocking(calls.get_state)
    set_state = _blocking(calls.set_state)
    delete_state = _blocking(calls.delete_state)
    update_state = _blocking(calls.update_state)
    create_run = _blocking(calls.create_run)
    create_key = _blocking(calls.create_key)
    revoke_key = _blocking(calls.revoke_key)
    status = _blocking(calls.status)
    request = _blocking(calls.request)
    _event_page = _blocking(calls.event_page)

    def events(self, *, after_seq: int = 0, run_id: str | None = None) -> Iterator[Event]:
        """Yields the events after `after_seq`, up to the end of the log."""
        return self._follow(after_seq, run_id, 0)

    def watch(self, *, after_seq: int = 0, run_id: str | None = None) -> Iterator[Event]:
        """Yields the events after `after_seq`, and then each new one, with none missed or repeated after a drop."""
        return self._follow(after_seq, run_id, calls.POLL)

    def _follow(self, after_seq: int, run_id: str | None, hold: int) -> Iterator[Event]:
        more = True
        while more:
            page = self._event_page(after_seq, run_id, hold)
            yield from page.events
            after_seq, more = max(after_seq, page.covered_seq), page.has_more or hold > 0

    def _open(self, *, trust_env: bool) -> None:
        self._http = httpx.Client(trust_env=trust_env, follow_redirects=False)

    def close(self) -> None:
        """Closes the connections."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
