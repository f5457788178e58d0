// The API's fields, in camel case. Times in answers are RFC 3339 text.

export type TrustTier = "normal" | "quarantine";

export interface Options {
	/** Default: `LORE_BASE_URL`, or else `http://127.0.0.1:3207`. */
	baseUrl?: string;
	/** From `lore keys create`. Default: `LORE_API_KEY`. */
	apiKey?: string;
	/** The owner's project, as a name or a folder's full path. A key fixes its own. */
	project?: string;
	/** Makes the owner or an admin key act as this agent, with only its rights. */
	agent?: string;
	/** How often a request is repeated, where that is safe. Default: 3. */
	retries?: number;
	/** The first wait before a retry, which then doubles. Default: 100. */
	backoffMs?: number;
	/** The limit for one attempt. Default: 30,000. */
	timeoutMs?: number;
	/** Hears of writes that went into quarantine. Default: `console.warn`. */
	onWarning?: (message: string) => void;
	fetch?: typeof fetch;
}

export interface Abortable {
	signal?: AbortSignal;
}

export interface Idempotent extends Abortable {
	/** Makes a write count once, however often it is sent. Default: one for each call. */
	idempotencyKey?: string;
}

/** An event to append: a statement as `content`, or any object as `payload`. */
export type Write = (
	| { content: string; payload?: never }
	| { payload: object; content?: never }
) & {
	/** Required unless the key or the `agent` option names the agent. */
	agentId?: string;
	runId?: string;
	scopes?: string[];
	occurredAt?: Date | string;
};

/** Says that a write is on disk. */
export interface Receipt {
	eventId: string;
	/** Pass it as a pack's `minSeq`, in any process, to read this write. */
	seq: number;
	trustTier: TrustTier;
	/** For a keyed fact. */
	memoryId?: string;
	/** For a keyed fact. */
	outcome?:
		| "created"
		| "unchanged"
		| "superseded"
		| "merged"
		| "pending"
		| "quarantined";
	/** For a run's state. */
	version?: number;
}

export interface LoreEvent {
	id: string;
	seq: number;
	runId?: string;
	agentId: string;
	kind: string;
	origin: "person" | "agent" | "model" | "tool" | "client" | "lore";
	payload: unknown;
	text: string;
	trustTier: TrustTier;
	scopeKeys: string[];
	occurredAt: string;
	createdAt: string;
}

export interface EventQuery extends Abortable {
	afterSeq?: number;
	runId?: string;
}

export interface PackRequest extends Abortable {
	/** The task or question, in plain words. It may be empty. */
	query: string;
	/** Adds the run's state, and records the pack in its trace. */
	runId?: string;
	/** A write that the pack must hold. Default: this client's last; 0 for none. */
	minSeq?: number;
	/** Leaves out what has scopes, but none of these. */
	scopes?: string[];
	limit?: number;
	/** Bounds the whole text. Default: 4,000. */
	tokenBudget?: number;
}

/** Memory, rendered for a prompt. */
export interface Pack {
	text: string;
	/** `[n]` in the text is `sources[n - 1]`. */
	sources: Source[];
	/** The end of the log when it was read; never below `minSeq`. */
	coveredSeq: number;
	extractedSeq: number;
	embeddedSeq: number;
	freshnessLagMs: number;
	packHash: string;
	tokens: number;
	savedTokens: number;
	savedUsd: number;
	truncated: boolean;
	/** The parts that could not be used. */
	degraded?: string[];
}

export interface Source {
	id: string;
	kind: "semantic" | "episodic" | "procedural" | "state" | "event";
	score: number;
	section: "rules" | "records" | "state" | "recent";
}

export interface RecallOptions extends Abortable {
	scope?: "all" | "session" | "project" | "knowledge" | "messages";
	runId?: string;
	limit?: number;
}

/** One thing that a search found. */
export interface Result {
	id: string;
	kind: string;
	text: string;
	score: number;
	sessionId: string;
	seq: number;
	time: string;
}

/** One key of working memory. Nothing checks that its value is a `T`. */
export interface State<T = unknown> {
	key: string;
	value: T;
	version: number;
	/** Absent for a key under `hot/`. */
	seq?: number;
	agentId?: string;
	scopeKeys: string[];
	expiresAt?: string;
}

export interface StateOptions extends Abortable {
	/** How long the value lives. Default: for ever. */
	ttlMs?: number;
	/** If absent, the key keeps its scopes. */
	scopes?: string[];
}

export interface Precondition extends Abortable {
	/** The version that the key must have; 0 if it must not exist. */
	ifVersion?: number;
}

export interface Run {
	runId: string;
	createdAt: string;
}

export interface NewKey extends Abortable {
	/** Without it, the key is an admin's. */
	agentId?: string;
	/** Without it, a new agent starts in quarantine. */
	trusted?: boolean;
}

export interface Key {
	id: string;
	/** The secret, which is shown this once. */
	key: string;
	role: "admin" | "agent";
	agentId?: string;
	createdAt: string;
}

/** Who the caller is, and how far the project's log has been worked through. */
export interface Status {
	project: string;
	agentId: string;
	admin: boolean;
	trustTier: TrustTier;
	lastSeq: number;
	extractedSeq: number;
	embeddedSeq: number;
	problems: string[];
}
