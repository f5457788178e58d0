// Package config reads Lore's settings. The environment overrides a project's
// .lore.json, which overrides the user's config.json, which overrides the defaults.
//
// A mistake in a file is never an error, because no request may fail on one: it
// is a [Problem], and the last good values stay in force.
package config

// ProjectFile is the name of a project's settings file.
const ProjectFile = ".lore.json"

// Mode is how much Lore does to a conversation.
type Mode string

// The modes, from most to least.
const (
	Full    Mode = "full"
	Observe Mode = "observe" // record, and change nothing
	Off     Mode = "off"
)

// Settings are the values in force for one project. They are shared between
// callers and must not be changed.
//
// A field is all that a new key needs: reading, checking and the JSON Schema
// follow from its type and these tags.
//
//	json     the key's name
//	doc      its description
//	default  its value when no file sets it
//	min,max  a number's limits
//	enum     a string's values, from the one that does most to the one that does least
//	format   "upstream" or "host": how a string is checked and normalised
//	project  "never" for the user's file only; "lower" if a project may only lower it
//
// A field may be a bool, string, int or float64, a struct of fields, or a list
// or string-keyed map of any of these. A list or a map is replaced as a whole.
type Settings struct {
	Mode         Mode      `json:"mode" default:"full" enum:"full,observe,off" project:"lower" doc:"full records conversations and adds memory to prompts; observe records and changes nothing; off only forwards."`
	Knowledge    Knowledge `json:"knowledge" doc:"Lasting facts: rules, decisions and what is known about the project."`
	LoreFile     LoreFile  `json:"loreFile" doc:"The project's .lore.md."`
	Budget       Budget    `json:"budget" doc:"How much Lore may add to a prompt, in o200k tokens."`
	Upstreams    Upstreams `json:"upstreams" project:"never" doc:"Where requests are forwarded."`
	AllowedHosts []string  `json:"allowedHosts" project:"never" format:"host" doc:"Host names, besides loopback ones, by which Lore may be addressed."`
}

// Knowledge is the knowledge.* keys.
type Knowledge struct {
	Enabled bool `json:"enabled" default:"true" doc:"Learn facts and add them to prompts."`
}

// LoreFile is the loreFile.* keys.
type LoreFile struct {
	Enabled bool `json:"enabled" default:"true" doc:"Read facts from .lore.md and write new ones to it."`
}

// Budget is the budget.* keys, in o200k tokens.
type Budget struct {
	Knowledge int `json:"knowledge" default:"4000" min:"64" max:"1000000" doc:"The knowledge pinned at the start of a conversation."`
	Delta     int `json:"delta" default:"1000" min:"0" max:"1000000" doc:"Each later addition of knowledge to a conversation."`
}

// Upstreams is the upstreams.* keys. Each value is a result of [APIRoot], or
// empty for the provider's own address.
type Upstreams struct {
	Anthropic string   `json:"anthropic" format:"upstream" doc:"The URL for Anthropic Messages, with or without /v1. LORE_UPSTREAM_ANTHROPIC overrides it."`
	OpenAI    string   `json:"openai" format:"upstream" doc:"The URL for OpenAI Chat Completions and Responses, with or without /v1. LORE_UPSTREAM_OPENAI overrides it."`
	Allow     []string `json:"allow" format:"upstream" doc:"The URLs that callers other than the owner may name in X-Lore-Upstream-URL."`
}

// unsupported are keys that other versions and related tools know. They get a
// clearer warning than a misspelling does. A field of the same name takes precedence.
var unsupported = []string{
	"crossProject", "agentsFile", "curator", "search", "distillation",
	"workerModel", "prices", "cache", "pruning", "limits", "local",
}
