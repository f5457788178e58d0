"""Makes the calls that arrive as lines of JSON, and prints what became of each. With `async`, it uses AsyncLore."""

import asyncio
import dataclasses
import itertools
import json
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any

from lore_sdk import AsyncLore, Lore, LoreError, QuarantineWarning


def add_one(n: int | None) -> int:
    return (n or 0) + 1


def block(lore: Lore, call: str, count: int | None = None, **args: Any) -> object:
    if call == "increment":
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda _: lore.update_state(args["key"], add_one), range(count or 0)))
    result = getattr(lore, call)(**args)
    return list(itertools.islice(result, count)) if call in ("events", "watch") else result


async def wait(lore: AsyncLore, call: str, count: int | None = None, **args: Any) -> object:
    if call == "increment":
        return await asyncio.gather(*(lore.update_state(args["key"], add_one) for _ in range(count or 0)))
    if call not in ("events", "watch"):
        return await getattr(lore, call)(**args)
    taken = []
    async for event in getattr(lore, call)(**args):
        taken.append(event)
        if len(taken) == count:
            break
    return taken


def plain(value: Any) -> object:
    return value.isoformat() if isinstance(value, datetime) else dataclasses.asdict(value)


def main(kind: type[Lore | AsyncLore], runner: asyncio.Runner) -> None:
    clients: dict[str, Lore | AsyncLore] = {}
    for line in sys.stdin:
        request = json.loads(line)
        client, call, args = request["client"], request["call"], request["args"]
        if "occurred_at" in args:
            args["occurred_at"] = datetime.fromisoformat(args["occurred_at"])
        outcome: dict[str, object] = {}
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                lore = clients[str(client)] = clients.get(str(client)) or kind(**client, backoff=0.001)
                outcome["result"] = (
                    block(lore, call, **args) if isinstance(lore, Lore) else runner.run(wait(lore, call, **args))
                )
            except (LoreError, TypeError, ValueError) as error:
                outcome["error"] = {
                    "kind": type(error).__name__ if isinstance(error, LoreError) else "Misuse",
                    "message": str(error),
                    "code": getattr(error, "code", ""),
                    "current": getattr(error, "current", None),
                }
        # A warning must point at the caller's line, not into the SDK.
        outcome["warnings"] = sum(w.category is QuarantineWarning and w.filename == __file__ for w in caught)
        print(json.dumps(outcome, default=plain), flush=True)


if __name__ == "__main__":
    with asyncio.Runner() as loop:
        main(AsyncLore if sys.argv[1:] == ["async"] else Lore, loop)
