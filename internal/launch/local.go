package launch

import (
	"errors"
	"slices"

	"github.com/lore/lore/internal/config"
)

// With Spec.Local an agent gets a provider and a model of this name, in place of its own.
const localName = "lore"

// placeholderKey is for clients that do not start without a key. The route is the real one.
const placeholderKey = "local"

// localBase returns the route to the local models. If there is none, the plan has the error.
func (p *plan) localBase() string {
	base, _ := p.route(config.LocalUpstream)
	return base
}

func localCommand(p *plan) error {
	p.env.setAll(map[string]string{
		"ANTHROPIC_BASE_URL": p.localBase(), "ANTHROPIC_API_KEY": placeholderKey, "OPENAI_BASE_URL": p.localBase() + "/v1", "OPENAI_API_KEY": placeholderKey,
	})
	return nil
}

// localClaudeVars spares Claude Code its login, and names the model for each of its roles.
func localClaudeVars() map[string]string {
	vars := map[string]string{"ANTHROPIC_AUTH_TOKEN": placeholderKey, "ANTHROPIC_API_KEY": "", "ENABLE_TOOL_SEARCH": "false", "ANTHROPIC_MODEL": localName}
	for _, role := range []string{"OPUS", "SONNET", "HAIKU"} {
		vars["ANTHROPIC_DEFAULT_"+role+"_MODEL"] = localName
	}
	return vars
}

func localCodex(p *plan) error {
	if hasFlag(p.args, "--oss", "--cloud") || optionValue(p.args, "--remote") != "" {
		return errors.New("--oss, --cloud and --remote choose another provider")
	}
	var ours []string
	for _, setting := range []string{
		"model_provider=" + localName, "model=" + localName,
		"model_providers.lore.name=Lore", "model_providers.lore.wire_api=responses", "model_providers.lore.base_url=" + p.localBase() + "/v1",
	} {
		ours = append(ours, "-c", setting)
	}
	p.args = slices.Insert(p.args, afterOverrides(p.args), ours...)
	return nil
}

// localOpenCode needs no plugin. The model has no stated window, so OpenCode does not compact.
func localOpenCode(p *plan) error {
	inline, err := inlineConfig(p)
	if err != nil {
		return err
	}
	const model = localName + "/" + localName
	inline.merge(object{"model": model, "small_model": model, "enabled_providers": []any{localName}, "provider": object{localName: object{
		"npm": "@ai-sdk/openai-compatible", "name": "Lore", "models": object{localName: object{}},
		"options": object{"baseURL": p.localBase() + "/v1", "apiKey": placeholderKey},
	}}})
	p.env.set(openCodeInline, encode(inline))
	return nil
}

func localPi(p *plan) error {
	if len(p.args) > 0 && slices.Contains(piCommands, p.args[0]) {
		return nil
	}
	p.args = slices.Insert(withoutOption(withoutOption(p.args, "--model"), "--provider"), 0, "--model", localName+"/"+localName)
	return redirectPi(p) // the plugin declares that model
}

func localHermes(*plan) error {
	return errors.New("its own settings outrank what Lore can set; start `lore --api`, and name that as its custom provider")
}
