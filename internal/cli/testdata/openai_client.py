"""Uses `lore --api`, at OPENAI_BASE_URL, through OpenAI's own package."""

import json
from typing import Any

import openai

client = openai.OpenAI(api_key="unused", max_retries=0)

CITY = {
    "type": "object",
    "properties": {"city": {"enum": ["Oslo", "Rome"]}},
    "required": ["city"],
    "additionalProperties": False,
}


def user(text: str) -> list[Any]:
    return [{"role": "user", "content": text}]


assert "lore" in [model.id for model in client.models.list()]

reply = client.chat.completions.create(model="lore", messages=user("what is 2+2?"))
assert reply.choices[0].message.content == "4"
assert reply.to_dict()["lore"] == {
    "route": "TOOL_ONLY",
    "confidence": 1,
    "model": "exact",
    "orchestrated": False,
    "subtasks_completed": 0,
    "latency_ms": json.loads(reply.to_json())["lore"]["latency_ms"],
}

# No two questions share a word, or Lore would add the earlier answer to the later prompt.
reply = client.chat.completions.create(model="lore", messages=user("Say hello."), temperature=0, max_tokens=4)
assert reply.choices[0].message.content, reply

chunks = list(
    client.chat.completions.create(
        model="lore",
        messages=user("What is the capital of France?"),
        temperature=0,
        max_tokens=8,
        stream=True,
        stream_options={"include_usage": True},
    )
)
pieces = [c.choices[0].delta.content or "" for c in chunks if c.choices]
assert len([piece for piece in pieces if piece]) > 4, pieces
assert "Paris" in "".join(pieces), pieces
assert chunks[-1].usage and chunks[-1].usage.completion_tokens > 4, chunks[-1]

tools: list[Any] = [{"type": "function", "function": {"name": "weather", "parameters": CITY}}]
messages = user("Weather in Oslo?")
with client.chat.completions.stream(
    model="lore",
    messages=messages,
    tools=tools,
    tool_choice="required",
    temperature=0,
    max_tokens=48,
) as stream:
    choice = stream.get_final_completion().choices[0]
assert choice.finish_reason == "tool_calls" and choice.message.tool_calls, choice
call = choice.message.tool_calls[0]
assert json.loads(call.function.arguments)["city"] in ("Oslo", "Rome"), call

messages += [
    {"role": "assistant", "tool_calls": [json.loads(call.to_json())]},
    {"role": "tool", "tool_call_id": call.id, "content": "Rain."},
]
reply = client.chat.completions.create(model="lore", messages=messages, tools=tools, temperature=0, max_tokens=4)
assert reply.usage and reply.usage.completion_tokens > 0, reply

shape: Any = {"type": "json_schema", "json_schema": {"name": "city", "schema": CITY}}
reply = client.chat.completions.create(
    model="lore", messages=user("Pick a city."), response_format=shape, temperature=0
)
assert json.loads(reply.choices[0].message.content or "")["city"] in ("Oslo", "Rome"), reply

with client.responses.stream(model="lore", input="what is 6*7?") as events:
    assert events.get_final_response().output_text == "42"

try:
    client.chat.completions.create(model="lore/other", messages=user("Hi."))
except openai.NotFoundError as error:
    assert "other" in error.message, error
else:
    raise AssertionError("a model that does not exist has answered")

print("passed")
