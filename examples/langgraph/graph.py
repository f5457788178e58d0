"""Two researchers work side by side in a LangGraph, and a writer reads what both found.

The graph's state carries a `seq` and no findings. Lore holds those, so they outlive the
graph, and the writer gets them within a token budget. No model is called.
"""

from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from lore_sdk import Lore

# What a model would find out.
FINDINGS = {
    "login": "The login flow moved to OAuth with PKCE.",
    "sessions": "Sessions are kept in signed cookies, and last 12 hours.",
}

lore = Lore()  # LORE_BASE_URL and LORE_API_KEY, or the server on this machine


def latest(a: int, b: int) -> int:
    return max(a, b)


class State(TypedDict, total=False):
    run_id: str
    topic: str
    seq: Annotated[int, latest]  # merges the parallel branches
    report: str


def assign(state: State) -> list[Send]:
    return [Send("research", {**state, "topic": topic}) for topic in FINDINGS]


def research(state: State) -> State:
    run_id, topic = state["run_id"], state["topic"]
    # With this key, a node that LangGraph runs again does not write again.
    receipt = lore.write(FINDINGS[topic], agent_id="researcher", run_id=run_id, idempotency_key=f"{run_id}/{topic}")
    lore.update_state(f"findings/{run_id}", lambda topics: sorted({*(topics or []), topic}))
    return {"seq": receipt.seq}


def write_up(state: State) -> State:
    pack = lore.pack("login flow and sessions", run_id=state["run_id"], min_seq=state["seq"], token_budget=500)
    done = lore.get_state(f"findings/{state['run_id']}")
    # A real writer would put pack.text in its model's prompt here.
    return {"report": f"{len(done.value) if done else 0} findings, in {pack.tokens} tokens:\n\n{pack.text}"}


builder = StateGraph(State).add_node(research).add_node(write_up)
builder.add_conditional_edges(START, assign, ["research"]).add_edge("research", "write_up").add_edge("write_up", END)
graph = builder.compile()

if __name__ == "__main__":
    print(graph.invoke(State(run_id=lore.create_run("auth review").run_id))["report"])
