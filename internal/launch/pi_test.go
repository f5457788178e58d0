package launch

import (
	"slices"
	"testing"
)

func seePi(t *testing.T, l launched, name string) string {
	return seeJSON(t, seeEnv(t, l, "LORE_RUN_PI"), name)
}

func TestPi(t *testing.T) {
	check(t, "pi", seePi, []scenario{{
		name: "built-in providers",
		spec: Spec{Anthropic: "https://a.test/v1"},
		env:  []string{"OPENROUTER_API_KEY=k"},
		files: vars{".pi/agent/auth.json": `{"zai": {},
			"github-copilot": {"access": "tid=1;proxy-ep=proxy.business.githubcopilot.com;x=y"}}`},
		want: vars{
			"routes https://api.anthropic.com/v1":           "<https://a.test/v1>/v1",
			"routes https://chatgpt.com/backend-api/codex":  "<>/v1",
			"routes https://openrouter.ai/api/v1":           "<https://openrouter.ai/api/v1>/v1",
			"routes https://api.z.ai/api/coding/paas/v4":    "<https://api.z.ai/api/coding/paas/v4>/v1",
			"routes https://api.business.githubcopilot.com": "<https://api.business.githubcopilot.com>/v1",
			"routes https://api.x.ai/v1":                    "",
			"keepCompaction":                                "false",
		},
	}, {
		name: "custom providers",
		env:  []string{"PI_CODING_AGENT_DIR=~/pi"},
		files: vars{"pi/models.json": `{"providers": { // mine
			"anthropic": {"baseUrl": "https://relay.test"},
			"mine": {"baseUrl": "https://m.test/v1/", "api": "openai-completions", "models": [
				{"id": "chat"},
				{"id": "claude", "api": "anthropic-messages", "baseUrl": "https://m.test/a"},
				{"id": "gemini", "api": "google-generative-ai", "baseUrl": "https://m.test/g"},
			]}}}`},
		want: vars{
			"routes https://relay.test/v1": "<https://relay.test/v1>/v1",
			"routes https://m.test/v1":     "<https://m.test/v1>/v1",
			"routes https://m.test/a/v1":   "<https://m.test/a/v1>/v1",
			"routes https://m.test/g":      "",
		},
	}, {
		name:  "the user's compaction setting wins",
		files: vars{"shop/.pi/settings.json": `{"compaction": {"enabled": true}}`},
		want:  vars{"keepCompaction": "true"},
	}, {
		name:    "broken models",
		files:   vars{".pi/agent/models.json": "["},
		warning: "models.json",
		direct:  true,
	}})
}

func TestPiArguments(t *testing.T) {
	l := scenario{args: []string{"-p", "hi"}}.prepare(t, "pi")
	if l.Args[0] != "--extension" || read(t, l.Args[1]) != piExtension || !slices.Equal(l.Args[2:], []string{"-p", "hi"}) {
		t.Errorf("args = %q", l.Args)
	}
	install := []string{"install", "npm:tool"}
	if l := (scenario{args: install}).prepare(t, "pi"); !slices.Equal(l.Args, install) {
		t.Errorf("args = %q, want %q", l.Args, install)
	}
}
