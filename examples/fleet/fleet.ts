// Gives ten workers a trusted key each, and runs them one after another as separate
// processes. All that passes between them is a seq, with which the next one's pack is
// sure to hold the last one's write.

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { fact, type Key, Lore } from "lore-sdk";

const lore = new Lore(); // LORE_BASE_URL and LORE_API_KEY

/** Runs with the admin key. */
async function coordinate(): Promise<void> {
	const keys: Key[] = [];
	try {
		for (let n = 1; n <= 10; n++) {
			keys.push(
				await lore.createKey({ agentId: `worker-${n}`, trusted: true }),
			);
		}
		let seq = 0;
		for (const { key } of keys) {
			const output = execFileSync(
				process.execPath,
				// execArgv is how tsx teaches Node to read this file.
				[...process.execArgv, fileURLToPath(import.meta.url), String(seq)],
				{ env: { ...process.env, LORE_API_KEY: key }, encoding: "utf8" },
			);
			const done: { seq: number; note: string } = JSON.parse(output);
			console.log(`${done.note}, and wrote seq ${done.seq}`);
			seq = done.seq;
		}
	} finally {
		await Promise.all(keys.map(({ id }) => lore.revokeKey(id)));
		console.log(`${keys.length} keys revoked`);
	}
}

/** Runs with a worker's key, which says who writes. */
async function work(minSeq: number): Promise<void> {
	const { agentId } = await lore.status();
	const pack = await lore.pack({ query: "migration", minSeq });
	// A real worker would put pack.text in its model's prompt here.
	const last = /migration last_worker\W+(worker-\d+)/.exec(pack.text)?.[1];
	const note = `${agentId} ${minSeq ? `read the work of ${last}` : "starts"}`;
	const { seq } = await lore.write({
		payload: fact("migration", "last_worker", agentId),
	});
	console.log(JSON.stringify({ seq, note }));
}

const handed = process.argv[2];
await (handed === undefined ? coordinate() : work(Number(handed)));
