// Makes the calls that arrive as lines of JSON, and prints what became of each.

import { createInterface } from "node:readline";
import {
	Lore,
	LoreError,
	type LoreEvent,
	VersionConflictError,
} from "lore-sdk";

// biome-ignore lint/suspicious/noExplicitAny: the scenarios also pass what the types forbid
type Args = any;

async function take(events: AsyncIterable<LoreEvent>, count?: number) {
	const taken = [];
	for await (const event of events) if (taken.push(event) === count) break;
	return taken;
}

const calls: Record<string, (lore: Lore, args: Args) => Promise<unknown>> = {
	write: (lore, args) => lore.write(args),
	write_batch: (lore, { events }) => lore.writeBatch(events),
	pack: (lore, args) => lore.pack(args),
	recall: (lore, { query, ...rest }) => lore.recall(query, rest),
	events: (lore, args) => take(lore.events(args)),
	watch: (lore, { count, ...rest }) => take(lore.watch(rest), count),
	get_state: (lore, { key }) => lore.getState(key),
	set_state: (lore, { key, value, ...rest }) => lore.setState(key, value, rest),
	delete_state: (lore, { key, ...rest }) => lore.deleteState(key, rest),
	increment: (lore, { key, count }) =>
		Promise.all(
			Array.from({ length: count }, () =>
				lore.updateState<number>(key, (n = 0) => n + 1),
			),
		),
	create_run: (lore, args) => lore.createRun(args),
	create_key: (lore, args) => lore.createKey(args),
	revoke_key: (lore, { keyId }) => lore.revokeKey(keyId),
	status: (lore) => lore.status(),
	request: (lore, { method, path }) => lore.request(method, path),
};

const clients = new Map<string, Lore>();
let warnings = 0;

for await (const line of createInterface(process.stdin)) {
	const { client, call, args } = JSON.parse(line);
	const id = JSON.stringify(client);
	warnings = 0;
	let outcome: object;
	try {
		const lore =
			clients.get(id) ??
			new Lore({
				...client,
				backoffMs: 1,
				timeoutMs: Infinity, // the test has a limit of its own
				onWarning: () => warnings++,
			});
		clients.set(id, lore);
		outcome = { result: (await calls[call]?.(lore, args)) ?? null };
	} catch (e) {
		const error = {
			kind: e instanceof LoreError ? e.name : "Misuse",
			message: String(e),
			code: e instanceof LoreError ? e.code : "",
			current: e instanceof VersionConflictError ? e.current : null,
		};
		outcome = { error };
	}
	console.log(JSON.stringify({ ...outcome, warnings }));
}
