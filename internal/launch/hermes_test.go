package launch

import "testing"

func TestHermes(t *testing.T) {
	const config, envFile = ".hermes/config.yaml", ".hermes/.env"
	check(t, "hermes", seeEnv, []scenario{{
		name: "defaults",
		want: vars{"HERMES_INFERENCE_PROVIDER": "custom", "OPENAI_BASE_URL": "<>/v1", "CUSTOM_BASE_URL": "<>/v1"},
	}, {
		name:  "OpenRouter by its key",
		files: vars{envFile: "# keys\r\nexport OPENROUTER_API_KEY='k' # mine\r\n"},
		want:  vars{"HERMES_INFERENCE_PROVIDER": "openrouter", "OPENROUTER_BASE_URL": "<https://openrouter.ai/api/v1>/v1"},
	}, {
		name: "OpenAI by its key, which a custom provider would not send to Lore",
		env:  []string{"OPENAI_API_KEY=k"},
		want: vars{"HERMES_INFERENCE_PROVIDER": "openai-api", "OPENAI_BASE_URL": "<>/v1"},
	}, {
		name:    "OpenAI as a custom endpoint",
		env:     []string{"OPENAI_API_KEY=k"},
		files:   vars{config: "model: {provider: custom, base_url: 'https://api.openai.com/v1'}"},
		warning: "its key",
		direct:  true,
	}, {
		name: "Anthropic by flag",
		args: []string{"chat", "--provider", "anthropic"},
		want: vars{"ANTHROPIC_BASE_URL": "<>", "CUSTOM_BASE_URL": ""},
	}, {
		name:  "a custom endpoint with its key",
		files: vars{config: "\uFEFFmodel:\r\n  provider: custom\r\n  base_url: https://x.test/v1\r\n  api_key: mine\r\n"},
		want:  vars{"CUSTOM_BASE_URL": "<https://x.test/v1>/v1", "OPENAI_API_KEY": "", "HERMES_INFERENCE_PROVIDER": ""},
	}, {
		name:  "a local server is not paired with OpenAI's key",
		env:   []string{"OPENAI_API_KEY=k"},
		files: vars{config: "model: {provider: custom, base_url: 'http://localhost:11434/v1'}"},
		want:  vars{"CUSTOM_BASE_URL": "<http://localhost:11434/v1>/v1", "OPENAI_BASE_URL": ""},
	}, {
		name:    "nor is a remote one",
		env:     []string{"OPENAI_API_KEY=k"},
		files:   vars{config: "model: {provider: custom, base_url: 'https://x.test/v1'}"},
		warning: "its key",
		direct:  true,
	}, {
		name:    "its own variables override ours",
		files:   vars{envFile: "OPENAI_BASE_URL=https://x.test/v1"},
		warning: "sets OPENAI_BASE_URL",
		direct:  true,
	}, {
		name:    "another provider",
		files:   vars{config: "model: {provider: bedrock}"},
		warning: `"bedrock"`,
		direct:  true,
	}})
}
