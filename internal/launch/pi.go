package launch

import (
	"cmp"
	_ "embed"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

//go:embed pi_extension.js
var piExtension string

// piProviders are Pi's built-in providers that speak one of Lore's protocols,
// besides Anthropic's and OpenAI's own: the variable for the key, and the API root.
var piProviders = map[string]struct{ key, root string }{
	"cerebras":              {"CEREBRAS_API_KEY", "https://api.cerebras.ai/v1"},
	"deepseek":              {"DEEPSEEK_API_KEY", "https://api.deepseek.com"},
	"fireworks":             {"FIREWORKS_API_KEY", "https://api.fireworks.ai/inference/v1"},
	"groq":                  {"GROQ_API_KEY", "https://api.groq.com/openai/v1"},
	"huggingface":           {"HF_TOKEN", "https://router.huggingface.co/v1"},
	"kimi-coding":           {"KIMI_API_KEY", "https://api.kimi.com/coding/v1"},
	"minimax":               {"MINIMAX_API_KEY", "https://api.minimax.io/anthropic/v1"},
	"minimax-cn":            {"MINIMAX_CN_API_KEY", "https://api.minimaxi.com/anthropic/v1"},
	"moonshotai":            {"MOONSHOT_API_KEY", "https://api.moonshot.ai/v1"},
	"moonshotai-cn":         {"MOONSHOT_API_KEY", "https://api.moonshot.cn/v1"},
	"opencode":              {"OPENCODE_API_KEY", "https://opencode.ai/zen/v1"},
	"opencode-go":           {"OPENCODE_API_KEY", "https://opencode.ai/zen/go/v1"},
	"openrouter":            {"OPENROUTER_API_KEY", openRouterAPI},
	"vercel-ai-gateway":     {"AI_GATEWAY_API_KEY", "https://ai-gateway.vercel.sh/v1"},
	"xai":                   {"XAI_API_KEY", "https://api.x.ai/v1"},
	"xiaomi":                {"XIAOMI_API_KEY", "https://api.xiaomimimo.com/anthropic/v1"},
	"xiaomi-token-plan-ams": {"XIAOMI_TOKEN_PLAN_AMS_API_KEY", "https://token-plan-ams.xiaomimimo.com/anthropic/v1"},
	"xiaomi-token-plan-cn":  {"XIAOMI_TOKEN_PLAN_CN_API_KEY", "https://token-plan-cn.xiaomimimo.com/anthropic/v1"},
	"xiaomi-token-plan-sgp": {"XIAOMI_TOKEN_PLAN_SGP_API_KEY", "https://token-plan-sgp.xiaomimimo.com/anthropic/v1"},
	"zai":                   {"ZAI_API_KEY", "https://api.z.ai/api/coding/paas/v4"},
}

// piAnthropicProviders are the built-in providers whose models use Anthropic's
// protocol.
var piAnthropicProviders = regexp.MustCompile(`^(anthropic|fireworks|kimi-coding|minimax.*|vercel-ai-gateway|xiaomi.*)$`)

// copilotHost finds the account's endpoint in a GitHub Copilot token.
var copilotHost = regexp.MustCompile(`proxy-ep=proxy\.([^;]+)`)

// piCommands manage Pi's packages, and are only recognised as the first argument.
var piCommands = []string{"config", "install", "list", "remove", "uninstall", "update"}

// redirectPi loads an extension that sends each API root to its route. The
// extension also warns about a model that has none, since only it knows which
// model is in use.
func redirectPi(p *plan) error {
	if len(p.args) > 0 && slices.Contains(piCommands, p.args[0]) {
		return nil
	}
	dir := p.env.dir("PI_CODING_AGENT_DIR", ".pi", "agent")
	models, err := load(jsonc, filepath.Join(dir, "models.json"))
	if err != nil {
		return err
	}
	logins, err := load(jsonc, filepath.Join(dir, "auth.json"))
	if err != nil {
		return err
	}
	settings, err := load(jsonc, filepath.Join(dir, "settings.json"), filepath.Join(p.spec.Dir, ".pi", "settings.json"))
	if err != nil {
		return err
	}

	routes := map[string]string{}
	upstreams := piUpstreams(p, models.object("providers"), logins)
	for _, root := range slices.Sorted(maps.Keys(upstreams)) {
		if base, err := p.route(upstreams[root]); err == nil {
			routes[root] = base + "/v1"
		}
	}
	extendPi(p, object{"routes": routes, "keepCompaction": p.spec.KeepCompaction || settings.at("compaction", "enabled") != nil})
	return nil
}

func extendPi(p *plan, settings object) {
	p.env.set("LORE_RUN_PI", encode(settings))
	p.args = slices.Insert(p.args, 0, "--extension", p.tempFile("lore.js", piExtension))
}

// piUpstreams returns the upstream for each API root that Pi may call.
func piUpstreams(p *plan, custom, logins object) map[string]string {
	// These three need no key yet: the user may log in once Pi has started.
	upstreams := map[string]string{
		anthropicAPI:          p.spec.Anthropic,
		openAIAPI:             p.spec.OpenAI,
		chatGPTAPI + "/codex": p.spec.OpenAI,
	}
	prefix, _, _ := strings.Cut(optionValue(p.args, "--model"), "/")
	chosen := cmp.Or(optionValue(p.args, "--provider"), prefix)
	for id, provider := range piProviders {
		if p.env.has(provider.key) || logins[id] != nil || custom[id] != nil || id == chosen {
			upstreams[provider.root] = provider.root
		}
	}
	if m := copilotHost.FindStringSubmatch(logins.text("github-copilot", "access")); m != nil {
		origin := "https://api." + m[1]
		upstreams[origin], upstreams[withV1(origin)] = origin, withV1(origin)
	}

	for id := range custom {
		provider := custom.object(id)
		// The nil entry stands for built-in models, which take the provider's URL.
		for _, entry := range slices.Concat(provider.list("models"), []any{nil}) {
			model := asObject(entry)
			root := strings.TrimRight(cmp.Or(model.text("baseUrl"), provider.text("baseUrl")), "/")
			if root == "" {
				continue
			}
			switch cmp.Or(model.text("api"), provider.text("api"), piBuiltInAPI(id)) {
			case "anthropic-messages":
				upstreams[withV1(root)] = p.anthropic(withV1(root))
			case "openai-completions", "openai-responses":
				upstreams[root] = p.openAI(root)
			case "openai-codex-responses":
				root = strings.TrimSuffix(strings.TrimSuffix(root, "/responses"), "/codex") + "/codex"
				upstreams[root] = p.openAI(root)
			}
		}
	}
	return upstreams
}

// piBuiltInAPI returns the protocol of a built-in provider's models, or "" for
// a provider that is not built in or speaks none of Lore's.
func piBuiltInAPI(id string) string {
	switch _, known := piProviders[id]; {
	case piAnthropicProviders.MatchString(id):
		return "anthropic-messages"
	case id == "openai-codex":
		return "openai-codex-responses"
	case id == "openai" || known:
		return "openai-completions"
	}
	return ""
}
