// What Lore's plugins share: finding the gateway, and sending requests through it.
//
// Requests are redirected as they leave. The agent's own choice of address, key,
// headers and dialect is thereby untouched, however it was configured.

import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * What Lore tells a plugin.
 * @typedef {object} Greeting
 * @property {string} url Answers an API root with the gateway's route to it.
 * @property {boolean} compacts The agent need not compact its conversations.
 * @property {string} local The API root of the local models, under `lore run --local`.
 * @property {string} [notes] What Lore warned of as it started.
 * @property {Record<string, string>} [env] Keeps loopback away from an HTTP proxy.
 */

/**
 * @typedef {object} Choice How to send one request through Lore.
 * @property {Link} link
 * @property {(why: string) => void} onDirect
 */

/**
 * State for the process. Agents load a plugin again for each session or folder, and
 * `lore run` loads a copy beside one that is installed.
 * @type {{ links: Map<string, Promise<Link>>, fetch: typeof fetch, intercepting: boolean, said: Set<string>, agent: any }}
 */
export const shared = Reflect.get(globalThis, Symbol.for("lore.plugin")) ?? {
	links: new Map(),
	fetch: globalThis.fetch,
	intercepting: false,
	said: new Set(),
	agent: {},
};
Reflect.set(globalThis, Symbol.for("lore.plugin"), shared);

const endpoint =
	/^(.*?)(\/messages|\/chat\/completions|\/responses)(\?[^#]*)?$/s;

/** One project's way to the gateway. */
export class Link {
	/** Why Lore cannot be used, or "". */
	failure = "";
	compacts = false;
	notes = "";
	#url = "";
	/** @type {Map<string, string>} */
	#routes = new Map();

	/** @param {Greeting} greeting */
	accept({ url, compacts, notes = "", env }) {
		this.#url = url;
		this.compacts = compacts;
		this.notes = notes;
		Object.assign(process.env, env);
	}

	/**
	 * Returns the gateway's URL for a model request, or throws why there is none.
	 * @param {string} address
	 * @returns {Promise<string>}
	 */
	async reroute(address) {
		if (this.failure) throw new Error(this.failure);
		const [, root, path, query = ""] = endpoint.exec(address) ?? [];
		if (!root) throw new Error(unspoken);
		const protocol = path === "/messages" ? "anthropic" : "openai";
		const body = JSON.stringify({ root, protocol });
		let route = this.#routes.get(body);
		if (!route) {
			const response = await shared.fetch(this.#url, { method: "POST", body });
			route = (await response.text()).trim();
			if (!response.ok) throw new Error(route);
			this.#routes.set(body, route);
		}
		return route + path + query;
	}
}

export const unspoken = "it uses a protocol that Lore does not speak";

/**
 * Returns the link that `lore run` gave, or else starts one for the folder. It never
 * throws: a link that cannot be used has a failure.
 * @param {"opencode" | "pi"} agent
 * @param {string} folder
 * @returns {Promise<Link>}
 */
export function connect(agent, folder) {
	const link = shared.links.get(folder) ?? open(agent, folder);
	shared.links.set(folder, link);
	return link;
}

/**
 * @param {string} agent
 * @param {string} folder
 * @returns {Promise<Link>}
 */
async function open(agent, folder) {
	const link = new Link();
	try {
		const given = process.env[`LORE_RUN_${agent.toUpperCase()}`];
		link.accept(JSON.parse(given || (await start(agent, folder, link))));
	} catch (error) {
		link.failure = `Lore did not start: ${reason(error)}`;
	}
	return link;
}

/**
 * Starts a process that finds or starts the gateway, and returns its greeting. It
 * holds the gateway until its input closes, which is when the agent ends, by whatever means.
 * @param {string} agent
 * @param {string} folder
 * @param {Link} link
 * @returns {Promise<string>}
 */
function start(agent, folder, link) {
	const program = process.env.LORE_BIN || "lore";
	const child = spawn(program, ["plugin", "link", agent, folder], {
		// Windows would prefer a lore.exe in the project.
		cwd: process.platform === "win32" ? homedir() : undefined,
		detached: true, // Ctrl-C is for the agent
		windowsHide: true,
	});
	let said = "";
	child.stderr.on("data", (text) => {
		said = (said + text).slice(-2000);
	});
	return new Promise((resolve, reject) => {
		const timer = setTimeout(() => {
			reject(new Error(`${program} has not answered for 90 seconds`));
			child.kill();
		}, 90_000);
		child.on("error", (error) => {
			const missing = "code" in error && error.code === "ENOENT";
			clearTimeout(timer);
			reject(
				missing
					? new Error(`${program} is not on PATH; install it, or set LORE_BIN`)
					: error,
			);
		});
		child.on("close", (status) => {
			clearTimeout(timer);
			link.failure ||= "Lore has ended";
			reject(
				new Error(
					said.replace(/^lore: /gm, "").trim() || `exit status ${status}`,
				),
			);
		});
		createInterface(child.stdout).once("line", (line) => {
			clearTimeout(timer);
			for (const handle of [child, child.stdin, child.stdout, child.stderr]) {
				/** @type {{ unref?: () => void }} */ (handle).unref?.(); // so that the agent can end
			}
			resolve(line);
		});
	});
}

/**
 * Wraps fetch, once for the process.
 * @param {(address: string, headers: Headers) => Choice | undefined} choose Picks the model requests, and may change their headers.
 * @returns {boolean} Whether this call did it.
 */
export function intercept(choose) {
	if (shared.intercepting) return false;
	shared.intercepting = true;
	const direct = globalThis.fetch;

	/** @type {typeof fetch} */
	const wrapper = async (input, init) => {
		if (input instanceof Request || init?.method?.toUpperCase() !== "POST") {
			return direct(input, init); // the providers' SDKs make neither
		}
		const headers = new Headers(init.headers);
		const choice = choose(String(input), headers);
		if (!choice) return sendDirect(direct, input, init);
		const address = await choice.link
			.reroute(String(input))
			.catch((error) => choice.onDirect(reason(error)));
		// A gateway that crashed is back in a moment. One that was stopped is not.
		for (let tries = 1; address; tries++) {
			try {
				return await direct(address, { ...init, headers });
			} catch (error) {
				if (!wasRefused(error)) throw error;
			}
			if (tries === 10) {
				choice.link.failure = "the gateway was stopped";
				choice.onDirect(choice.link.failure);
				break;
			}
			await sleep(500);
		}
		headers.delete("X-Lore-Session-ID");
		return sendDirect(direct, input, { ...init, headers });
	};
	globalThis.fetch = Object.assign(wrapper, direct);
	return true;
}

/**
 * Sends a request as it is. Claude's thinking is valid only after the prompt that it was
 * written for, so what came through Lore may be refused from now on. The request is then
 * sent again, with the setting by which the provider leaves that thinking out.
 * @param {typeof fetch} direct
 * @param {string | URL} address
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
async function sendDirect(direct, address, init) {
	const response = await direct(address, init);
	if (
		response.status !== 400 ||
		typeof init.body !== "string" ||
		endpoint.exec(String(address))?.[2] !== "/messages" ||
		!(await response.clone().text()).includes("prefix_mismatch_behavior")
	) {
		return response;
	}
	const body = JSON.parse(init.body);
	if (!body.thinking || body.thinking.block_binding) return response;
	body.thinking.block_binding = { prefix_mismatch_behavior: "drop_block" };
	const headers = new Headers(init.headers);
	const betas = [headers.get("anthropic-beta"), bindingBeta];
	headers.set("anthropic-beta", betas.filter(Boolean).join(","));
	headers.delete("content-length");
	return direct(address, { ...init, headers, body: JSON.stringify(body) });
}

const bindingBeta = "thinking-binding-controls-2026-08-01";

/**
 * Reports whether nothing listened, as Node or Bun says it. Only then is it sure that
 * the provider has not been asked, and paid, already.
 * @param {any} error
 * @returns {boolean}
 */
function wasRefused(error) {
	return ["ECONNREFUSED", "ConnectionRefused"].includes(
		error?.cause?.code ?? error?.code,
	);
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function reason(error) {
	return error instanceof Error ? error.message : String(error);
}

/**
 * Says that a model goes direct, once for each cause.
 * @param {string} model
 * @param {string} why
 * @param {(text: string) => void} show
 */
export function warn(model, why, show) {
	say(`lore: ${model} goes direct, without Lore's memory: ${why}`, show);
}

/**
 * Shows a text, unless it is empty or has been shown.
 * @param {string} text
 * @param {(text: string) => void} show
 */
export function say(text, show) {
	if (text && !shared.said.has(text)) show(text);
	shared.said.add(text);
}
