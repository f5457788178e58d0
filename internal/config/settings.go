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
//	format   "upstream", "host" or "markdown": how a string is checked and normalised
//	project  "never" for the user's file only; "lower" if a project may only lower it
//
// A field may be a bool, string, int or float64, a struct of fields, or a list
// or string-keyed map of any of these. A list or a map is replaced as a whole.
type Settings struct {
	Mode          Mode             `json:"mode" default:"full" enum:"full,observe,off" project:"lower" doc:"full records conversations and adds memory to prompts; observe records and changes nothing; off only forwards."`
	Knowledge     Knowledge        `json:"knowledge" doc:"Lasting facts: rules, decisions and what is known about the project."`
	CrossProject  bool             `json:"crossProject" default:"false" project:"lower" doc:"Let clearly relevant facts of your other projects reach recall and deltas. A project that turns it off neither gets nor gives any."`
	Curator       Curator          `json:"curator" doc:"Finding knowledge that nobody stated: gotchas, patterns and proposals."`
	LoreFile      LoreFile         `json:"loreFile" doc:"The project's .lore.md."`
	AgentsFile    AgentsFile       `json:"agentsFile" doc:"The pointer to .lore.md for agents that do not run through Lore."`
	Budget        Budget           `json:"budget" doc:"How much of a prompt each part may take, in tokens."`
	Distillation  Distillation     `json:"distillation" doc:"Condensing long conversations."`
	Search        Search           `json:"search" doc:"Searching the memory."`
	Coordination  Coordination     `json:"coordination" project:"never" doc:"The coordination API."`
	WorkerModel   string           `json:"workerModel" project:"never" doc:"The model that rewrites observations in the background, as provider/model. auto uses the small model of each conversation's provider, with that client's API key. Unset, it is lore/specialist once that local model is set up; off is none. LORE_WORKER_MODEL overrides it."`
	Local         Local            `json:"local" project:"never" doc:"Models that run on this machine."`
	ToolAttention ToolAttention    `json:"toolAttention" project:"never" doc:"Sending a provider only the tools that bear on the task."`
	Limits        Limits           `json:"limits" project:"never" doc:"Caps on what Lore spends and serves."`
	Pruning       Pruning          `json:"pruning" project:"never" doc:"Erasing old conversations. It is off unless set, and never erases what a fact cites."`
	Cache         Cache            `json:"cache" project:"never" doc:"The provider's prompt cache."`
	Prices        map[string]Price `json:"prices" project:"never" doc:"Windows and prices by model name, in place of Lore's own table."`
	Upstreams     Upstreams        `json:"upstreams" project:"never" doc:"Where requests are forwarded."`
	AllowedHosts  []string         `json:"allowedHosts" project:"never" format:"host" doc:"Host names, besides loopback ones, by which Lore may be addressed."`
}

// Knowledge is the knowledge.* keys.
type Knowledge struct {
	Enabled bool `json:"enabled" default:"true" doc:"Learn facts and add them to prompts."`
}

// ToolAttention is the toolAttention.* keys.
type ToolAttention struct {
	Enabled bool `json:"enabled" default:"false" doc:"Of 15 tools or more, send the relevant ones and a tool that loads the rest. Each load costs the provider's cache."`
}

// Curator is the curator.* keys.
type Curator struct {
	Enabled     bool `json:"enabled" default:"true" project:"lower" doc:"Curate conversations. Without it, only rules that are stated outright are learned."`
	OnIdle      bool `json:"onIdle" default:"true" project:"lower" doc:"Curate a conversation when it pauses."`
	IdleSeconds int  `json:"idleSeconds" default:"60" min:"0" max:"86400" project:"never" doc:"How long such a pause is. The worker model waits three times as long."`
	AfterTurns  int  `json:"afterTurns" default:"3" min:"0" max:"10000" project:"never" doc:"Curate after this many messages of yours, or never for 0. The worker model waits for three times as many."`
	MaxEntries  int  `json:"maxEntries" default:"50" min:"0" max:"90" doc:"How many gotchas and patterns the curator keeps on its own. Further ones are proposals."`
}

// LoreFile is the loreFile.* keys.
type LoreFile struct {
	Enabled bool `json:"enabled" default:"true" doc:"Read facts from .lore.md and write new ones to it."`
}

// AgentsFile is the agentsFile.* keys.
type AgentsFile struct {
	Enabled bool   `json:"enabled" default:"true" doc:"Add the pointer when Lore first writes a worktree's .lore.md."`
	Path    string `json:"path" default:"AGENTS.md" format:"markdown" doc:"The Markdown file that gets it, relative to the top of the worktree."`
}

// Budget is the budget.* keys. Knowledge is counted in o200k tokens, the rest estimated.
type Budget struct {
	Knowledge    int `json:"knowledge" default:"4000" min:"64" max:"1000000" doc:"The knowledge pinned at the start of a conversation."`
	Delta        int `json:"delta" default:"1000" min:"0" max:"1000000" doc:"Each later addition of knowledge to a conversation."`
	Tail         int `json:"tail" default:"10000" min:"0" max:"1000000" doc:"The latest messages, which a cut keeps as they are."`
	Observations int `json:"observations" default:"24000" min:"500" max:"1000000" doc:"The most that a cut's observations take."`
}

// Distillation is the distillation.* keys.
type Distillation struct {
	Enabled  bool `json:"enabled" default:"true" doc:"Keep observations, and cut long conversations. Without it, agents compact as they usually do."`
	CutAbove int  `json:"cutAbove" default:"50000" min:"0" max:"10000000" doc:"The tokens of messages past which a cut may be made to save money. 0 cuts only near the model's limit."`
	Batch    bool `json:"batch" default:"true" project:"never" doc:"Send the worker model's work that can wait through the provider's batch API, at half the price."`
}

// Search is the search.* keys.
type Search struct {
	Recall     bool       `json:"recall" default:"true" doc:"Offer the recall tool to models whose client uses tools. Without it, conversations are cut only near the model's limit."`
	Semantic   bool       `json:"semantic" default:"true" project:"lower" doc:"Also search by meaning, with an embedding model. Without it, none is downloaded or called."`
	Embeddings Embeddings `json:"embeddings" project:"never" doc:"The embedding model. A change has everything embedded again, in the background."`
	EmbedMs    int        `json:"embedMs" default:"500" min:"1" max:"600000" project:"never" doc:"How long a search waits for its question's vector, before it goes by words alone."`
	Rerank     bool       `json:"rerank" default:"false" project:"lower" doc:"Have a cross-encoder order the results of recall. It finds a little more, and takes many times as long."`
	Reranker   string     `json:"reranker" project:"never" doc:"That model's name on the Hugging Face hub, or its folder. The default is cross-encoder/ms-marco-MiniLM-L6-v2."`
	RerankMs   int        `json:"rerankMs" default:"1000" min:"1" max:"600000" project:"never" doc:"How long it may take. The results that it does not get to keep their order."`
	Expand     bool       `json:"expand" default:"false" project:"lower" doc:"Have the worker model put each query of recall in other words, and search for those too. It counts against limits.dailyBudget."`
	ExpandMs   int        `json:"expandMs" default:"3000" min:"1" max:"600000" project:"never" doc:"How long a search waits for them."`
}

// Embeddings is the search.embeddings.* keys.
type Embeddings struct {
	Model         string `json:"model" doc:"A BERT model's name on the Hugging Face hub, or its folder; with a url, the endpoint's name for its model. The default is sentence-transformers/all-MiniLM-L6-v2."`
	URL           string `json:"url" format:"upstream" doc:"An OpenAI-compatible server that embeds in place of this machine, with or without /v1. Its key is LORE_EMBEDDINGS_API_KEY."`
	QueryPrefix   string `json:"queryPrefix" doc:"What the model wants before a question. Those of E5 and Nomic Embed are known."`
	PassagePrefix string `json:"passagePrefix" doc:"Likewise before a stored text."`
}

// Limits is the limits.* keys.
type Limits struct {
	DailyBudget       float64 `json:"dailyBudget" default:"1" min:"0" max:"100000" doc:"The dollars that the worker model may cost in a day. LORE_DAILY_BUDGET overrides it."`
	RequestsPerSecond float64 `json:"requestsPerSecond" default:"0" min:"0" max:"10000000" doc:"The requests that each caller may make to the coordination API, with a burst of one second's worth. 0 is no limit."`
}

// Coordination is the coordination.* keys.
type Coordination struct {
	FreshnessMs int    `json:"freshnessMs" default:"5000" min:"0" max:"86400000" doc:"How long a write may wait for extraction before the status shows a breach."`
	PriceModel  string `json:"priceModel" default:"claude-sonnet-5-5" doc:"The model whose input price turns a pack's saved tokens into dollars."`
	DeriveKeys  bool   `json:"deriveKeys" default:"true" doc:"Have the worker model, if one is set, find the keys of statements that the rules cannot."`
}

// Pruning is the pruning.* keys.
type Pruning struct {
	Retention  float64 `json:"retention" default:"0" min:"0" max:"36500" doc:"The days for which messages, changes of state and traces are kept. 0 keeps them for good."`
	MaxStorage float64 `json:"maxStorage" default:"0" min:"0" max:"1000000000" doc:"The megabytes of text that one project's log may hold before its oldest messages go. 0 is no limit."`
}

// Cache is the cache.* keys.
type Cache struct {
	Warming Warming `json:"warming" doc:"Renewing a conversation's cache entry during a pause."`
}

// Warming is the cache.warming.* keys.
type Warming struct {
	Enabled     bool    `json:"enabled" default:"false" doc:"Warm every conversation that can be. /lore:warm:on turns it on for one."`
	DailyBudget float64 `json:"dailyBudget" default:"1" min:"0" max:"100000" doc:"The dollars that warming may cost in a day."`
}

// Price is one entry of prices. A key that is left out keeps the table's value.
type Price struct {
	Window       int     `json:"window" min:"0" max:"1000000000" doc:"The most tokens that a prompt may have."`
	Input        float64 `json:"input" default:"-1" min:"-1" max:"100000" doc:"Dollars for a million tokens of input; -1 is the table's."`
	Output       float64 `json:"output" default:"-1" min:"-1" max:"100000" doc:"Likewise for output."`
	CacheRead    float64 `json:"cacheRead" default:"-1" min:"-1" max:"100000" doc:"Likewise for input read from the cache."`
	CacheWrite   float64 `json:"cacheWrite" default:"-1" min:"-1" max:"100000" doc:"Likewise for input written to the cache."`
	CacheWrite1h float64 `json:"cacheWrite1h" default:"-1" min:"-1" max:"100000" doc:"Likewise for input cached for an hour."`
}

// Upstreams is the upstreams.* keys. Each value is a result of [APIRoot], or
// empty for the provider's own address.
type Upstreams struct {
	Anthropic string   `json:"anthropic" format:"upstream" doc:"The URL for Anthropic Messages, with or without /v1. LORE_UPSTREAM_ANTHROPIC overrides it."`
	OpenAI    string   `json:"openai" format:"upstream" doc:"The URL for OpenAI Chat Completions and Responses, with or without /v1. LORE_UPSTREAM_OPENAI overrides it."`
	Allow     []string `json:"allow" format:"upstream" doc:"The URLs that callers other than the owner may name in X-Lore-Upstream-URL."`
}
