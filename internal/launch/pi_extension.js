// Sends Pi's model requests through Lore. `lore run pi` loads this extension
// and configures it through LORE_RUN_PI.
//
// Requests are redirected as they leave, not with pi.registerProvider. Pi picks
// a provider's dialect from its base URL, and registering headers would discard
// the key and the headers that the user gave it in models.json.

const { routes, keepCompaction, local } = JSON.parse(process.env.LORE_RUN_PI);

const endpoints = ["/messages", "/chat/completions", "/responses"];

// What Pi appends to a base URL in each protocol that Lore speaks.
const paths = {
	"anthropic-messages": "/v1/messages",
	"openai-completions": "/chat/completions",
	"openai-responses": "/responses",
	"openai-codex-responses": "/codex/responses",
};

// Returns the gateway's URL for a model request, and undefined for any other.
function reroute(address) {
	const [path, query] = address.split(/(?=\?)/);
	for (const [root, route] of Object.entries(routes)) {
		for (const endpoint of endpoints) {
			if (isSameURL(path, root + endpoint)) {
				return route + endpoint + (query ?? "");
			}
		}
	}
	return undefined;
}

function isSameURL(a, b) {
	if (!URL.canParse(a) || !URL.canParse(b)) return false;
	return new URL(a).href === new URL(b).href;
}

function isRouted(model) {
	const path = paths[model?.api];
	if (!path) return false;
	let base = model.baseUrl.replace(/\/+$/, "");
	if (model.api === "openai-codex-responses") {
		base = base.replace(/\/codex(\/responses)?$/, "");
	}
	return reroute(base + path) !== undefined;
}

// Wraps fetch and WebSocket once for the process, although Pi loads extensions
// again for each session. Returns the state that the wrappers read.
function intercept() {
	const key = Symbol.for("lore.session");
	if (globalThis[key]) return globalThis[key];
	const session = { id: undefined };
	globalThis[key] = session;

	const directFetch = globalThis.fetch;
	globalThis.fetch = (input, init) => {
		const address = reroute(String(input));
		if (!address) return directFetch(input, init);
		const headers = new Headers(init?.headers);
		headers.set("X-Lore-Session-ID", session.id ?? "");
		return directFetch(address, { ...init, headers });
	};

	// Under a ChatGPT login Pi tries a WebSocket first, and falls back to fetch.
	if (globalThis.WebSocket) {
		globalThis.WebSocket = new Proxy(globalThis.WebSocket, {
			construct(target, args, newTarget) {
				if (reroute(String(args[0]).replace(/^ws/, "http"))) {
					throw new Error("Lore carries model requests over HTTP");
				}
				return Reflect.construct(target, args, newTarget);
			},
		});
	}
	return session;
}

function warnIfDirect(model, ctx) {
	if (!model || isRouted(model)) return;
	const text = `lore: ${model.provider}/${model.id} goes direct, without Lore's memory: Lore has no route for its protocol or address`;
	if (ctx.hasUI) ctx.ui.notify(text, "warning");
	else console.error(text);
}

// Cancels the compaction that Pi starts when the context is nearly full, but
// neither /compact nor the recovery from a provider's error. The event does not
// say which it is. Pi checks the size once after each run and once before each
// prompt, so a compaction is automatic if it is the first since then and due.
function stopAutoCompaction(pi) {
	let checking = false;
	for (const name of ["agent_end", "input"]) {
		pi.on(name, () => {
			checking = true;
		});
	}
	pi.on("session_before_compact", (event, ctx) => {
		const first = checking;
		checking = false;
		if (!first || !isRouted(ctx.model)) return undefined;
		const { tokensBefore, settings } = event.preparation;
		const due = tokensBefore > ctx.model.contextWindow - settings.reserveTokens;
		const reply = event.branchEntries.findLast(
			(entry) => entry.message?.role === "assistant",
		);
		const failed = ["error", "aborted"].includes(reply?.message.stopReason);
		return due && !failed ? { cancel: true } : undefined;
	});
}

// Lore's local models, under `lore run --local`. Lore keeps each prompt within
// their real window, so the one given here only has to be large enough.
const localProvider = {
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
};

export default function lore(pi) {
	if (local) pi.registerProvider("lore", localProvider);
	const session = intercept();
	pi.on("session_start", (_event, ctx) => {
		session.id = ctx.sessionManager.getSessionId();
		warnIfDirect(ctx.model, ctx);
	});
	pi.on("model_select", (event, ctx) => warnIfDirect(event.model, ctx));
	if (!keepCompaction) stopAutoCompaction(pi);
}
