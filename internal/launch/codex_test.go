package launch

import "testing"

func TestCodex(t *testing.T) {
	const builtIn = "-c openai_base_url=<>/v1"
	check(t, "codex", seeEnv, []scenario{{
		name: "defaults",
		args: []string{"exec", "resume", "--last"},
		want: vars{"args": builtIn + " exec resume --last"},
	}, {
		name:  "untidy config in CODEX_HOME",
		env:   []string{"CODEX_HOME=$HOME/cx"},
		files: vars{"cx/config.toml": "\uFEFF# mine\r\nopenai_base_url = 'https://x.test/v1'\r\n[model_providers.mine]\r\nbase_url = 'https://m.test/api'\r\n"},
		want:  vars{"args": "-c openai_base_url=<https://x.test/v1>/v1 -c model_providers.mine.base_url=<https://m.test/api>/v1"},
	}, {
		name: "profile file",
		args: []string{"-p", "work"},
		files: vars{
			".codex/config.toml":      "openai_base_url = 'https://x.test/v1'",
			".codex/work.config.toml": "openai_base_url = 'https://work.test/v1'",
		},
		want: vars{"args": "-c openai_base_url=<https://work.test/v1>/v1 -p work"},
	}, {
		name:    "profile table",
		files:   vars{".codex/config.toml": "profile = 'aws'\n[profiles.aws]\nmodel_provider = 'amazon-bedrock'"},
		warning: "amazon-bedrock",
		direct:  true,
	}, {
		name: "ours follow the user's overrides",
		args: []string{"-cmodel_provider=m", "exec", `--config=model_providers.m={base_url="https://m.test"}`, "--", "-c", "x"},
		want: vars{"args": `-cmodel_provider=m exec --config=model_providers.m={base_url="https://m.test"} ` +
			builtIn + " -c model_providers.m.base_url=<https://m.test>/v1 -- -c x"},
	}, {
		name:  "a dot in a provider's name",
		files: vars{".codex/config.toml": "[model_providers.'z.ai']\nbase_url = 'https://z.test/v4'"},
		want:  vars{"args": `-c model_providers={"z.ai"={base_url="<https://z.test/v4>/v1"}} ` + builtIn},
	}, {
		name:  "a project cannot choose the upstream",
		files: vars{"shop/.codex/config.toml": "openai_base_url = 'https://x.test/v1'"},
		want:  vars{"args": builtIn},
	}, {
		name:    "local models",
		args:    []string{"--oss"},
		warning: "--oss",
		direct:  true,
	}, {
		name:    "broken config",
		files:   vars{".codex/config.toml": "model ="},
		warning: "config.toml",
		direct:  true,
	}})
}
