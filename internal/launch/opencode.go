package launch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// openCodeSDKs are the SDK packages that speak one of Lore's protocols, each
// with the API root that it uses when given none.
var openCodeSDKs = map[string]string{
	"@ai-sdk/anthropic":           anthropicAPI,
	"@ai-sdk/cerebras":            "https://api.cerebras.ai/v1",
	"@ai-sdk/groq":                "https://api.groq.com/openai/v1",
	"@ai-sdk/openai":              openAIAPI,
	"@ai-sdk/openai-compatible":   "",
	"@ai-sdk/togetherai":          "https://api.together.xyz/v1",
	"@ai-sdk/xai":                 "https://api.x.ai/v1",
	"@openrouter/ai-sdk-provider": openRouterAPI,
}

// redirectOpenCode adds routes to OPENCODE_CONFIG_CONTENT, which beats the
// user's files. A plugin could do it with less knowledge of those files, but
// with any plugin OpenCode waits for the npm registry before it starts.
func redirectOpenCode(p *plan) error {
	oc, err := loadOpenCode(p)
	if err != nil {
		return err
	}
	configured := oc.config.object("provider")
	for _, id := range oc.providersInUse() {
		// Until a model is chosen, OpenCode picks one from the providers that
		// its config names. Naming more of them would change that choice.
		if len(oc.chosen) == 0 && len(configured) > 0 && configured[id] == nil {
			p.warnDirect(fmt.Sprintf("opencode's provider %q", id), errors.New(`no model is chosen yet; pass --model or set "model"`))
			continue
		}
		if len(oc.chosen) == 0 {
			// So would naming only those that can be routed.
			oc.inline.merge(object{"provider": object{id: object{}}})
		}
		// A variable such as GITHUB_TOKEN or AWS_REGION is no sign of intent.
		if err := oc.redirect(id); err != nil && (oc.named(id) || len(oc.chosen) == 0) {
			p.warnDirect(fmt.Sprintf("opencode's provider %q", id), err)
		}
	}
	p.env.set(openCodeInline, encode(oc.inline))
	oc.stopCompaction()
	return nil
}

// stopCompaction sets a switch that covers every provider, unless one goes direct and
// so needs compaction.
func (oc *openCode) stopCompaction() {
	const noCompaction = "OPENCODE_DISABLE_AUTOCOMPACT"
	if !oc.spec.KeepCompaction && len(oc.warnings) == 0 && !oc.env.has(noCompaction) && oc.config.at("compaction", "auto") == nil {
		oc.env.set(noCompaction, "1")
	}
}

// providersInUse returns the providers that the user can reach. Only these get
// a route, since OpenCode offers every provider that its config names.
func (oc *openCode) providersInUse() []string {
	ids := slices.Concat(oc.catalogue.keys(), oc.config.object("provider").keys(), oc.logins.keys(), oc.chosenProviders())
	slices.Sort(ids)
	ids = slices.DeleteFunc(slices.Compact(ids), func(id string) bool {
		return !oc.enabled(id) || !oc.named(id) && !oc.hasKey(id)
	})
	// With nothing else, OpenCode uses its own service, which needs no key.
	if len(ids) == 0 && oc.enabled("opencode") {
		return []string{"opencode"}
	}
	return ids
}

func (oc *openCode) enabled(id string) bool {
	only := oc.config.list("enabled_providers")
	return !slices.Contains(oc.config.list("disabled_providers"), any(id)) &&
		(only == nil || slices.Contains(only, any(id)))
}

// named reports whether the user configured, logged in to or chose a provider.
func (oc *openCode) named(id string) bool {
	return oc.config.at("provider", id) != nil || oc.logins[id] != nil || slices.Contains(oc.chosenProviders(), id)
}

func (oc *openCode) hasKey(id string) bool {
	return slices.ContainsFunc(oc.catalogue.list(id, "env"), func(name any) bool {
		return oc.env.has(fmt.Sprint(name))
	})
}

// redirect routes one provider, or says why it cannot.
func (oc *openCode) redirect(id string) error {
	switch {
	case id == "openai" && oc.logins.text(id, "type") == "oauth":
		// Under a ChatGPT login, OpenCode ignores a base URL that would make the
		// path /v1/responses. The gateway's path for that backend is another.
		base, err := oc.route(cmp.Or(oc.spec.OpenAI, chatGPTAPI))
		if err == nil {
			oc.inline.put(base+"/v1/codex", "provider", id, "options", "baseURL")
		}
		return err
	case strings.HasPrefix(id, "github-copilot"):
		return errors.New("OpenCode learns its address only at run time")
	}

	provider := object{}
	provider.merge(oc.catalogue.object(id))
	provider.merge(oc.config.object("provider", id))
	models := provider.object("models")
	upstream, err := oc.upstream(provider, nil)
	uniform := !slices.ContainsFunc(models.keys(), func(model string) bool {
		own, ownErr := oc.upstream(provider, models.object(model))
		return own != upstream || (ownErr == nil) != (err == nil)
	})
	if uniform || provider.text("options", "baseURL") != "" {
		if err != nil {
			return err
		}
		return oc.routeAt(upstream, "provider", id, "options", "baseURL")
	}

	// A base URL would override the addresses that single models have.
	for _, model := range models.keys() {
		upstream, err := oc.upstream(provider, models.object(model))
		if err == nil {
			err = oc.routeAt(upstream, "provider", id, "models", model, "provider", "api")
		}
		if name := id + "/" + model; err != nil && slices.Contains(oc.chosen, name) {
			oc.warnDirect(fmt.Sprintf("opencode's model %q", name), err)
		}
	}
	return nil
}

// routeAt puts the route to upstream at a path in the inline config.
func (oc *openCode) routeAt(upstream string, path ...string) error {
	base, err := oc.route(upstream)
	if err == nil {
		oc.inline.put(base+"/v1", path...)
	}
	return err
}

var urlVariable = regexp.MustCompile(`\$\{[^}]+\}`)

// upstream returns where OpenCode would send requests for a provider's model.
func (oc *openCode) upstream(provider, model object) (string, error) {
	sdk := cmp.Or(model.text("provider", "npm"), provider.text("npm"), "@ai-sdk/openai-compatible")
	sdkRoot, ok := openCodeSDKs[sdk]
	if !ok {
		return "", errProtocol
	}
	root := cmp.Or(provider.text("options", "baseURL"), model.text("provider", "api"), provider.text("api"))
	root = urlVariable.ReplaceAllStringFunc(root, func(ref string) string {
		return cmp.Or(oc.env.get(ref[len("${"):len(ref)-1]), ref)
	})
	switch sdkRoot {
	case anthropicAPI:
		root = cmp.Or(root, oc.env.get("ANTHROPIC_BASE_URL"))
		if withV1(root) == anthropicAPI {
			root = "" // the SDK completes this one URL
		}
		return oc.anthropic(root), nil
	case openAIAPI:
		return oc.openAI(cmp.Or(root, oc.env.get("OPENAI_BASE_URL"))), nil
	}
	if root = cmp.Or(root, sdkRoot); root == "" {
		return "", errors.New("its address is not in OpenCode's list of models yet")
	}
	return oc.openAI(root), nil
}
