// Package clients runs one set of scenarios against the real lore binary from the Go
// client, the TypeScript SDK and both Python clients, and runs the SDKs' examples.
//
// The SDKs are used as people get them: packed, and installed outside the checkout. A
// driver in each language reads calls as lines of JSON and prints what became of them.
// Those tests skip until `make sdks` has installed the tools.
package clients
