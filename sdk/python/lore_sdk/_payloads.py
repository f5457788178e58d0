"""The payloads that Lore gives a meaning to."""


def fact(entity: str, predicate: str, value: object) -> dict[str, object]:
    """A keyed fact. Values for one entity and predicate compete under the project's conflict policy."""
    return {"kind": "fact", "entity": entity, "predicate": predicate, "value": value}


def run_state(entity: str, predicate: str, value: object) -> dict[str, object]:
    """Sets the key `run/RUN_ID/ENTITY/PREDICATE`, which that run's packs show."""
    return {"kind": "state", "entity": entity, "predicate": predicate, "value": value}


def message(role: str, content: str) -> dict[str, object]:
    """One turn of a conversation."""
    return {"kind": "message", "role": role, "content": content}
