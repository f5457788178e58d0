import type { State } from "./types.js";

/** A request that failed. */
export class LoreError extends Error {
	/** The HTTP status, or 0 if there was no answer. */
	readonly status: number;
	/** The API's code, such as `invalid_payload`. It is empty if Lore did not answer. */
	readonly code: string;

	constructor(message: string, status = 0, code = "", options?: ErrorOptions) {
		super(code ? `${message} (${code})` : message, options);
		this.name = new.target.name;
		this.status = status;
		this.code = code;
	}
}

/** No answer came. A write may still have been stored. */
export class UnreachableError extends LoreError {}
/** 400. */
export class InvalidRequestError extends LoreError {}
/** 401. */
export class UnauthorizedError extends LoreError {}
/** 403. */
export class ForbiddenError extends LoreError {}
/** It does not exist, or the caller may not see it. A wrong URL is a plain `LoreError`. */
export class NotFoundError extends LoreError {}
/** 413. */
export class TooLargeError extends LoreError {}
/** 503. */
export class UnavailableError extends LoreError {}

/** 409. */
export class VersionConflictError extends LoreError {
	/** What the key holds, if the caller may see it. */
	current: State | undefined;
}

/** 429. */
export class RateLimitedError extends LoreError {
	/** How long the server asked the caller to wait. */
	retryAfterMs = 0;
}
