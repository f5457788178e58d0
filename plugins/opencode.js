// Lore's plugin for OpenCode: it sends model requests through the gateway.

import { isMainThread } from "node:worker_threads";
import {
	connect,
	intercept,
	say,
	shared,
	unspoken,
	warn,
} from "./lore/link.js";

/**
 * The parts of OpenCode's plugin API that are used here.
 * @typedef {{ directory: string, client: { tui: { showToast(toast: object): Promise<unknown> } } }} Host
 * @typedef {{ compaction?: { auto?: boolean } }} Config
 * @typedef {{ agent: string, model: { providerID: string, id: string, api: { npm: string } } }} Chat
 */

/** The SDK packages that speak one of Lore's protocols. */
const packages = [
	"@ai-sdk/anthropic",
	"@ai-sdk/cerebras",
	"@ai-sdk/groq",
	"@ai-sdk/openai",
	"@ai-sdk/openai-compatible",
	"@ai-sdk/togetherai",
	"@ai-sdk/xai",
	"@openrouter/ai-sdk-provider",
];

/** OpenCode's agents for side requests, which may use another model than the conversation. */
const chores = ["title", "summary", "compaction"];

/** Marks a model request on its way from the hook to fetch, which takes it off. */
const marker = "X-Lore-Choice";

/**
 * By marker. One process can serve several folders.
 * @type {import("./lore/link.js").Choice[]}
 */
const choices = shared.agent.choices ?? [];
shared.agent.choices = choices;

/** @param {Host} host */
export default async function lore({ directory, client }) {
	// `lore run` set these only for OpenCode's start. The agent's commands must not inherit them.
	for (const name of process.env.LORE_RUN_UNSET?.split(" ") ?? [])
		delete process.env[name];
	delete process.env.LORE_RUN_UNSET;

	const link = await connect("opencode", directory);
	intercept((_address, headers) => {
		const mark = headers.get(marker);
		headers.delete(marker);
		return mark === null ? undefined : choices[Number(mark)];
	});

	/** @param {string} message */
	const show = (message) => {
		// The terminal interface runs plugins in a worker, and owns the screen.
		if (isMainThread) console.error(message);
		client.tui
			.showToast({ body: { message, variant: "warning" } })
			.catch(() => {});
	};
	/** OpenCode's live setting, unless it is not Lore's to change. */
	let compaction = { auto: false };
	/** @type {Map<string, number>} */
	const marks = new Map();

	return {
		/** @param {Config} config */
		async config(config) {
			if (link.compacts && config.compaction?.auto === undefined) {
				config.compaction = compaction = { ...config.compaction, auto: false };
			}
		},

		/**
		 * @param {Chat} chat
		 * @param {{ headers: Record<string, string> }} output
		 */
		async "chat.headers"({ agent, model }, output) {
			say(link.notes, show); // at the start there may be no screen yet
			const name = `${model.providerID}/${model.id}`;
			const chore = chores.includes(agent);
			/** @param {string} why */
			const onDirect = (why) => {
				if (chore) return;
				compaction.auto = true; // nothing else shortens this conversation
				warn(name, why, show);
			};
			const why =
				link.failure || (packages.includes(model.api.npm) ? "" : unspoken);
			if (why) return onDirect(why);
			if (!chore) compaction.auto = false;
			const key = `${chore} ${name}`;
			if (!marks.has(key)) marks.set(key, choices.push({ link, onDirect }) - 1);
			// Of two copies of this plugin, the first is the one that holds the live setting.
			output.headers[marker] ??= String(marks.get(key));
		},
	};
}
