// Package memory holds Lore's vocabulary as plain types, with no I/O: projects,
// runs, events, observations and facts, and the reader who may see them.
package memory
