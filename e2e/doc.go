// Package e2e runs the real Claude Code, Codex, OpenCode, Pi and Hermes through the
// real lore binary, against the strict stand-in provider.
//
// The agents are other people's programs, so they run in a network namespace that
// has only loopback, with an empty environment, a scratch home and dummy keys. The
// tests skip, and say why, without Linux, root or user namespaces, git, Node, or the
// agents themselves, which `make agents` installs. They also skip under -short.
package e2e
