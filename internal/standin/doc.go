// Package standin is a strict stand-in for LLM providers, for tests and benchmarks.
//
// A [Provider] speaks Anthropic Messages, OpenAI Chat Completions and OpenAI Responses. It refuses
// what the real services refuse, in their words, and simulates their prompt caches and bills. A Chat
// model named "anthropic/…" is served as OpenRouter serves it. A [Conversation] is the other end: an
// agent that keeps a history and checks every reply.
//
// It also serves Anthropic's Message Batches and OpenAI's Files and Batches; see [Batch]. Their rules
// are the documented ones, but most of their refusals are in words of its own.
//
// The package judges the gateway, so it shares no code with it. Its rules come from the providers'
// documents and from errors that their users reported, and every model gets the strictest of them.
//
// Token counts are an estimate: one for four bytes of the text that the model sees, a few for each
// block, and a fixed number for an image.
package standin
