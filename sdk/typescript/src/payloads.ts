/** A keyed fact. Values for one entity and predicate compete under the project's conflict policy. */
export function fact(entity: string, predicate: string, value: unknown) {
	return { kind: "fact", entity, predicate, value } as const;
}

/** Sets the key `run/RUN_ID/ENTITY/PREDICATE`, which that run's packs show. */
export function runState(entity: string, predicate: string, value: unknown) {
	return { kind: "state", entity, predicate, value } as const;
}

/** One turn of a conversation. */
export function message(role: string, content: string) {
	return { kind: "message", role, content } as const;
}
