export { Lore } from "./client.js";
export * from "./errors.js";
export * from "./payloads.js";
export type * from "./types.js";
