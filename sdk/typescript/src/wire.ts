// Turns requests and answers into the API's JSON and back.

import * as errors from "./errors.js";
import type { State } from "./types.js";

/** The fields that hold the caller's own JSON, whose names are never changed. */
const opaque = new Set(["payload", "value"]);

function rename(data: unknown, name: (key: string) => string): unknown {
	if (Array.isArray(data)) return data.map((item) => rename(item, name));
	if (typeof data !== "object" || data === null || data instanceof Date) {
		return data;
	}
	return Object.fromEntries(
		Object.entries(data).map(([key, value]) => [
			name(key),
			opaque.has(key) ? value : rename(value, name),
		]),
	);
}

const snake = (key: string) => key.replace(/[A-Z]/g, "_$&").toLowerCase();
const camel = (key: string) =>
	key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());

export function encodeBody(body: object): string {
	return JSON.stringify(rename(body, snake), (key, value: unknown) => {
		if (typeof value === "number" && !Number.isFinite(value)) {
			throw new TypeError(`"${key}" is ${value}, which JSON cannot hold`);
		}
		return value;
	});
}

export function encodeQuery(query: object): string {
	const given = Object.entries(query).filter(([, v]) => v !== undefined);
	const pairs = given.map(([key, value]) => [snake(key), String(value)]);
	return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}

/** Spells text as UTF-8 in a header, for which fetch takes one byte a character. */
export function encodeHeader(text: string): string {
	return String.fromCharCode(...new TextEncoder().encode(text));
}

/** Escapes a name as one step of a path. */
export function segment(name: string): string {
	if (name === "." || name === "..") {
		throw new TypeError(`fetch cannot put the name "${name}" in a URL`);
	}
	return encodeURIComponent(name);
}

/** Returns the object in an answer, or undefined if it holds none. */
export function decode(text: string): Record<string, unknown> | undefined {
	try {
		const data: unknown = JSON.parse(text);
		if (typeof data !== "object" || !data) return undefined;
		return rename(data, camel) as Record<string, unknown>;
	} catch {
		return undefined;
	}
}

const kinds: Record<number, typeof errors.LoreError> = {
	400: errors.InvalidRequestError,
	401: errors.UnauthorizedError,
	403: errors.ForbiddenError,
	409: errors.VersionConflictError,
	413: errors.TooLargeError,
	429: errors.RateLimitedError,
	503: errors.UnavailableError,
};

/** Reads a refusal, which may come from a proxy and not from Lore. */
export function refusal(response: Response, text: string): errors.LoreError {
	const { status, headers } = response;
	const body = decode(text) ?? {};
	const code = typeof body.code === "string" ? body.code : "";
	let message = String(body.message ?? `the server answered ${status}`);
	if (headers.has("Location")) {
		message += "; redirects are not followed, so correct the base URL";
	}
	const Kind = code === "not_found" ? errors.NotFoundError : kinds[status];
	const error = new (Kind ?? errors.LoreError)(message, status, code);
	if (error instanceof errors.VersionConflictError) {
		error.current = (body.current ?? undefined) as State | undefined;
	} else if (error instanceof errors.RateLimitedError) {
		error.retryAfterMs = Number(headers.get("Retry-After")) * 1000 || 0;
	}
	return error;
}
