"""The client for asyncio."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import httpx

from . import _calls as calls
from ._core import Answer, Core, Steps
from ._types import Event

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(
    call: Callable[Concatenate[Core, P], Steps[T]],
) -> Callable[Concatenate["AsyncLore", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncLore", /, *args: P.args, **kwargs: P.kwargs) -> T:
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
                    answer = await self._http.send(step)
                else:
                    await asyncio.sleep(step)
            except httpx.RequestError as error:
                answer = error

    functools.update_wrapper(method, call)
    return method


class AsyncLore(Core):
    """`Lore`, for asyncio. The tasks of one event loop may share it."""

    write = _awaitable(calls.write)
    write_batch = _awaitable(calls.write_batch)
    pack = _awaitable(calls.pack)
    recall = _awaitable(calls.recall)
    get_state = _awaitable(calls.get_state)
    set_state = _awaitable(calls.set_state)
    delete_state = _awaitable(calls.delete_state)
    update_state = _awaitable(calls.update_state)
    create_run = _awaitable(calls.create_run)
    create_key = _awaitable(calls.create_key)
    revoke_key = _awaitable(calls.revoke_key)
    status = _awaitable(calls.status)
    request = _awaitable(calls.request)
    _event_page = _awaitable(calls.event_page)

    def events(self, *, after_seq: int = 0, run_id: str | None = None) -> AsyncIterator[Event]:
        """Yields the events after `after_seq`, up to the end of the log."""
        return self._follow(after_seq, run_id, 0)

    def watch(self, *, after_seq: int = 0, run_id: str | None = None) -> AsyncIterator[Event]:
        """Yields the events after `after_seq`, and then each new one, with none missed or repeated after a drop."""
        return self._follow(after_seq, run_id, calls.POLL)

    async def _follow(self, after_seq: int, run_id: str | None, hold: int) -> AsyncIterator[Event]:
        more = True
        while more:
            page = await self._event_page(after_seq, run_id, hold)
            for event in page.events:
                yield event
            after_seq, more = max(after_seq, page.covered_seq), page.has_more or hold > 0

    def _open(self, *, trust_env: bool) -> None:
        self._http = httpx.AsyncClient(trust_env=trust_env, follow_redirects=False)

    async def aclose(self) -> None:
        """Closes the connections."""
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
