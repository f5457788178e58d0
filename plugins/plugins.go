// Package plugins holds the OpenCode plugin and the Pi extension, so that the binary
// can load and install the same files that are here.
package plugins

import "embed"

// Files has AGENT.js for each agent, and the lore/link.js that they import.
//
//go:embed *.js lore/link.js
var Files embed.FS
