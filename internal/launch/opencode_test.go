package launch

import "testing"

// seeOpenCode finds a value in the inline config, or the compaction switch.
func seeOpenCode(t *testing.T, l launched, name string) string {
	if name == "no compaction" {
		return seeEnv(t, l, "OPENCODE_DISABLE_AUTOCOMPACT")
	}
	return seeJSON(t, seeEnv(t, l, openCodeInline), name)
}

func TestOpenCode(t *testing.T) {
	url := func(id string) string { return "provider " + id + " options baseURL" }
	custom := func(id, url string) string {
		return `{"provider": {"` + id + `": {"options": {"baseURL": "` + url + `"}}}}`
	}
	const catalogue = `{"zen": {"env": ["ZEN_KEY"], "api": "https://zen.test/${ZONE}/v1", "models": {
		"chat": {},
		"claude": {"provider": {"npm": "@ai-sdk/anthropic", "api": "https://zen.test/anthropic/v1"}},
		"gemini": {"provider": {"npm": "@ai-sdk/google"}}}}}`
	check(t, "opencode", seeOpenCode, []scenario{{
		name:  "only providers with credentials",
		env:   []string{"ANTHROPIC_API_KEY=k"},
		files: vars{".local/share/opencode/auth.json": `{"openrouter": {"type": "api"}}`},
		want: vars{
			url("anthropic"): "<>/v1", url("openrouter"): "<https://openrouter.ai/api/v1>/v1",
			"provider openai": "", "no compaction": "1",
		},
	}, {
		name: "the SDK's variable",
		env:  []string{"OPENAI_API_KEY=k", "OPENAI_BASE_URL=https://x.test/v1"},
		want: vars{url("openai"): "<https://x.test/v1>/v1"},
	}, {
		name:  "ChatGPT login",
		files: vars{".local/share/opencode/auth.json": `{"openai": {"type": "oauth"}}`},
		want:  vars{url("openai"): "<https://chatgpt.com/backend-api>/v1/codex"},
	}, {
		name: "layers and placeholders",
		env: []string{"HOST=env.test", "OPENCODE_CONFIG=$HOME/extra.json",
			`OPENCODE_CONFIG_CONTENT={"theme": "{env:HOST}", "provider": {"d": {"api": "https://inline.test"}}}`},
		files: vars{
			".config/opencode/opencode.json": custom("a", "https://global.test"),
			"shop/opencode.jsonc":            "\uFEFF// mine\r\n" + custom("a", "https://{env:HOST}/v1"),
			"extra.json":                     custom("b", "{file:url.txt}"),
			"url.txt":                        "https://file.test\n",
			"shop/.opencode/opencode.json":   custom("c", "https://dot.test"),
			"opencode.json":                  custom("outside", "https://x.test"),
		},
		want: vars{
			url("a"): "<https://env.test/v1>/v1", url("b"): "<https://file.test>/v1", url("c"): "<https://dot.test>/v1",
			url("d"): "<https://inline.test>/v1", url("outside"): "", "theme": "{env:HOST}",
		},
	}, {
		name:  "a project named in the arguments",
		args:  []string{"../other"},
		files: vars{"other/opencode.json": custom("a", "https://other.test")},
		want:  vars{url("a"): "<https://other.test>/v1"},
	}, {
		name:  "models with addresses of their own",
		args:  []string{"-m", "zen/gemini"},
		env:   []string{"ZEN_KEY=k", "ZONE=eu"},
		files: vars{".cache/opencode/models.json": catalogue},
		want: vars{
			url("zen"):                                "",
			"provider zen models chat provider api":   "<https://zen.test/eu/v1>/v1",
			"provider zen models claude provider api": "<https://zen.test/anthropic/v1>/v1",
			"provider zen models gemini":              "",
		},
		warning: `"zen/gemini" goes direct`,
	}, {
		name:    "Gemini keeps its compaction and its turn as the default",
		env:     []string{"GEMINI_API_KEY=k", "OPENAI_API_KEY=k"},
		want:    vars{"provider google": "{}", url("openai"): "<>/v1", "no compaction": ""},
		warning: `"google" goes direct`,
	}, {
		name: "an unrelated key is no cause for a warning",
		args: []string{"run", "--model=openai/gpt"},
		env:  []string{"AWS_ACCESS_KEY_ID=k"},
		want: vars{"provider amazon-bedrock": "", url("openai"): "<>/v1"},
	}, {
		name:    "the default model stays the user's",
		env:     []string{"ANTHROPIC_API_KEY=k"},
		files:   vars{"shop/opencode.json": custom("mine", "https://x.test")},
		want:    vars{"provider anthropic": "", url("mine"): "<https://x.test>/v1"},
		warning: "no model is chosen",
	}, {
		name:  "the user's own switches win",
		env:   []string{"ANTHROPIC_API_KEY=k", "OPENAI_API_KEY=k"},
		files: vars{"shop/opencode.json": `{"compaction": {"auto": true}, "disabled_providers": ["openai"]}`},
		want:  vars{"no compaction": "", "provider openai": ""},
	}, {
		name:    "broken config",
		files:   vars{"shop/opencode.json": "{"},
		warning: "opencode.json",
		direct:  true,
	}})
}
