// Lore's plugin for Pi: it sends model requests through the gateway.
//
// It does not use pi.registerProvider. Pi picks a provider's dialect from its base
// URL, and registering headers would discard those that the user gave it in models.json.

import {
	connect,
	intercept,
	reason,
	say,
	shared,
	unspoken,
	warn,
} from "./lore/link.js";

/**
 * @typedef {import("@mariozechner/pi-coding-agent").ExtensionAPI} API
 * @typedef {import("@mariozechner/pi-coding-agent").ExtensionContext} Context
 * @typedef {NonNullable<Context["model"]>} Model
 */

/**
 * The conversation, while its model has a route.
 * @type {{ routed?: import("./lore/link.js").Choice & { session: string, address: string } }}
 */
const current = shared.agent;

/**
 * Returns where Pi sends a model's requests, or throws if Lore could not read them.
 * @param {Model} model
 * @returns {string}
 */
function addressOf(model) {
	const base = model.baseUrl.replace(/\/+$/, "");
	switch (model.api) {
		case "anthropic-messages":
			return `${base}/v1/messages`;
		case "openai-completions":
			return `${base}/chat/completions`;
		case "openai-responses":
			return `${base}/responses`;
		case "openai-codex-responses":
			return `${base.replace(/\/codex(\/responses)?$/, "")}/codex/responses`;
	}
	throw new Error(unspoken);
}

/**
 * Finds the route for the model in use.
 * @param {Model | undefined} model
 * @param {Context} ctx
 */
async function follow(model, ctx) {
	if (!model) return;
	const session = ctx.sessionManager.getSessionId();
	const ui = ctx.hasUI ? ctx.ui : undefined;
	/** @param {string} text */
	const show = (text) =>
		ui ? ui.notify(text, "warning") : console.error(text);
	/** @param {string} why */
	const onDirect = (why) => {
		current.routed = undefined;
		warn(`${model.provider}/${model.id}`, why, show);
	};
	const link = await connect("pi", ctx.cwd);
	say(link.notes, show);
	try {
		await link.reroute(addressOf(model));
		current.routed = {
			link,
			onDirect,
			session,
			address: new URL(addressOf(model)).href,
		};
	} catch (error) {
		onDirect(reason(error));
	}
}

/** @param {string} address */
function isRouted(address) {
	const [path = ""] = address.split("?");
	return URL.canParse(path) && new URL(path).href === current.routed?.address;
}

/** Under a ChatGPT login Pi tries a WebSocket first, and falls back to fetch. */
function refuseWebSockets() {
	if (!globalThis.WebSocket) return;
	globalThis.WebSocket = new Proxy(globalThis.WebSocket, {
		construct(target, args, newTarget) {
			if (isRouted(String(args[0]).replace(/^ws/, "http"))) {
				throw new Error("Lore carries model requests over HTTP");
			}
			return Reflect.construct(target, args, newTarget);
		},
	});
}

/**
 * Cancels the compaction that Pi starts when the context is nearly full, but
 * neither /compact nor the recovery from a provider's error. The event does not
 * say which it is. Pi checks the size once after each run and once before each
 * prompt, so a compaction is automatic if it is the first since then and due.
 * @param {API} pi
 */
function stopAutoCompaction(pi) {
	let checking = false;
	const check = () => {
		checking = true;
	};
	pi.on("agent_end", check);
	pi.on("input", check);
	pi.on("session_before_compact", (event, ctx) => {
		const first = checking;
		checking = false;
		if (!first || !ctx.model || !current.routed?.link.compacts)
			return undefined;
		const { tokensBefore, settings } = event.preparation;
		const due = tokensBefore > ctx.model.contextWindow - settings.reserveTokens;
		const reply = event.branchEntries
			.flatMap((entry) => (entry.type === "message" ? [entry.message] : []))
			.findLast((message) => message.role === "assistant");
		const failed = ["error", "aborted"].includes(reply?.stopReason ?? "");
		return due && !failed ? { cancel: true } : undefined;
	});
}

/**
 * Declares Lore's local models, under `lore run --local`. Lore keeps each prompt within
 * their real window, so the one given here only has to be large enough.
 * @param {API} pi
 */
function declareLocalModels(pi) {
	/** @type {Partial<import("./lore/link.js").Greeting>} */
	const { local } = JSON.parse(process.env.LORE_RUN_PI || "{}");
	if (!local) return;
	pi.registerProvider("lore", {
		baseUrl: local,
		apiKey: "local",
		api: "openai-completions",
		models: [
			{
				id: "lore",
				name: "Lore",
				reasoning: false,
				input: ["text"],
				cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
				contextWindow: 128000,
				maxTokens: 16384,
			},
		],
	});
}

/** @param {API} pi */
export default function lore(pi) {
	declareLocalModels(pi);
	const first = intercept((address, headers) => {
		if (!current.routed || !isRouted(address)) return undefined;
		headers.set("X-Lore-Session-ID", current.routed.session);
		return current.routed;
	});
	if (first) refuseWebSockets();
	pi.on("session_start", (_event, ctx) => follow(ctx.model, ctx));
	pi.on("model_select", (event, ctx) => follow(event.model, ctx));
	// A login can change the model's address.
	pi.on("before_provider_request", (_event, ctx) => follow(ctx.model, ctx));
	stopAutoCompaction(pi);
}
