package config

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type vars map[string]string

func (v vars) get(name string) string { return v[name] }

func TestFromEnv(t *testing.T) {
	home := filepath.Join(t.TempDir(), "Jo Doe")
	in := func(path string) string { return filepath.Join(home, path) }
	for name, c := range map[string]struct {
		goos   string
		vars   vars
		change func(*Env)
	}{
		"defaults":     {"linux", vars{"HOME": home}, func(*Env) {}},
		"relative XDG": {"darwin", vars{"HOME": home, "XDG_DATA_HOME": "data"}, func(*Env) {}},
		"XDG": {"linux", vars{"XDG_DATA_HOME": in("d"), "XDG_CONFIG_HOME": in("c"), "XDG_CACHE_HOME": in("k")}, func(e *Env) {
			e.DBPath, e.ConfigFile = in("d/lore/lore.db"), in("c/lore/config.json")
			e.ModelsDir, e.CacheDir = in("d/lore/models"), in("k/lore")
		}},
		"Windows": {"windows", vars{"USERPROFILE": home, "LOCALAPPDATA": in("Local"), "APPDATA": in("Roaming")}, func(e *Env) {
			e.DBPath, e.ConfigFile = in("Local/lore/lore.db"), in("Roaming/lore/config.json")
			e.ModelsDir, e.CacheDir = in("Local/lore/models"), in("Local/lore")
		}},
		"no home": {"linux", vars{"LORE_DB_PATH": in("a.db")}, func(e *Env) { e.DBPath, e.ConfigFile, e.ModelsDir, e.CacheDir = in("a.db"), "", "", "" }},
		"servers": {"linux", vars{
			"HOME": home, "LORE_DATABASE_URL": "postgresql://jo:pw@a:1,b:2/lore\r", "LORE_VALKEY_URL": "unix:///run/valkey.sock",
			"LORE_BASE_URL": "https://lore.test/", "LORE_API_KEY": " k ",
		}, func(e *Env) {
			e.DatabaseURL, e.ValkeyURL = "postgresql://jo:pw@a:1,b:2/lore", "unix:///run/valkey.sock"
			e.BaseURL, e.APIKey = "https://lore.test", "k"
		}},
		"everything": {"linux", vars{
			"HOME": home, "LORE_LISTEN_HOST": "[::1]", "LORE_LISTEN_PORT": " 0\r", "LORE_DB_PATH": "~/a.db", "LORE_DAILY_BUDGET": "$2.50",
			"LORE_UPSTREAM_ANTHROPIC": "http://a", "LORE_UPSTREAM_OPENAI": "http://o/v1/",
			"LORE_WORKER_MODEL": "openai/m", "LORE_WORKER_API_KEY": "k", "LORE_WORKER_UPSTREAM": "http://w",
			"LORE_MODELS_DIR": "~/m", "LORE_LLAMA_SERVER": in("llama-server"), "LORE_OFFLINE": "1",
		}, func(e *Env) {
			e.ListenHost, e.ListenPort, e.DBPath, e.DailyBudget = "::1", 0, in("a.db"), new(2.5)
			e.UpstreamAnthropic, e.UpstreamOpenAI = "http://a/v1", "http://o/v1"
			e.WorkerModel, e.WorkerAPIKey, e.WorkerUpstream = "openai/m", "k", "http://w/v1"
			e.ModelsDir, e.LlamaServer, e.Offline = in("m"), in("llama-server"), true
		}},
	} {
		want := Env{ListenHost: "127.0.0.1", ListenPort: 3207, DBPath: in(".local/share/lore/lore.db"), ConfigFile: in(".config/lore/config.json")}
		want.ModelsDir, want.CacheDir = in(".local/share/lore/models"), in(".cache/lore")
		c.change(&want)
		got, err := fromEnv(c.vars.get, c.goos)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestFromEnvNamesEveryBadVariable(t *testing.T) {
	bad := vars{
		"LORE_LISTEN_HOST": "localhost:80", "LORE_LISTEN_PORT": "65536", "LORE_UPSTREAM_OPENAI": "api.test",
		"LORE_DAILY_BUDGET": "NaN", "LORE_DB_PATH": "",
	}
	_, err := FromEnv(bad.get)
	for name := range bad {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s is not in the error: %v", name, err)
		}
	}
}

func TestBadURLsShowNoPassword(t *testing.T) {
	for _, name := range []string{"LORE_DATABASE_URL", "LORE_VALKEY_URL", "LORE_BASE_URL"} {
		for _, text := range []string{
			"mysql://jo:hunter2@a/b", "host=a password=hunter2", "jo:hunter2@a", "https://jo:hunter2@a",
			"http://a?key=hunter2", "http://jo:hunter2", "http://a:99999", "http://", "postgres", "valkey",
		} {
			_, err := FromEnv(vars{"LORE_DB_PATH": "a.db", name: text}.get)
			if err == nil || !strings.HasPrefix(err.Error(), name+": ") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s=%s: %v", name, text, err)
			}
		}
	}
}

func TestBaseURL(t *testing.T) {
	for text, want := range map[string]string{
		"HTTP://Lore.test:3207":     "http://lore.test:3207",
		"http://[::1]/v1/":          "http://[::1]",
		"https://a.test/lore/v1":    "https://a.test/lore",
		"https://a.test/v1/a%2Fb//": "https://a.test/v1/a%2Fb",
		"https://v1":                "https://v1",
	} {
		if got, err := baseURL(text); got != want || err != nil {
			t.Errorf("baseURL(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestAPIRoot(t *testing.T) {
	for raw, want := range map[string]string{
		"https://api.test":                       "https://api.test/v1",
		" HTTPS://API.test/v1/ ":                 "https://api.test/v1",
		"http://[::1]:8080/":                     "http://[::1]:8080/v1",
		"https://a.test/api":                     "https://a.test/api/v1",
		"https://a.test/vendor/v8x/a%2Fb":        "https://a.test/vendor/v8x/a%2Fb/v1",
		"https://v1/":                            "https://v1/v1",
		"https://a.test/api/paas/v4":             "https://a.test/api/paas/v4",
		"https://a.test/v1beta/openai/":          "https://a.test/v1beta/openai",
		"https://a.test/v1/me/gateway/anthropic": "https://a.test/v1/me/gateway/anthropic/v1",
		"https://chatgpt.com/backend-api/codex":  "https://chatgpt.com/backend-api/codex",
	} {
		for _, text := range []string{raw, want} {
			if got, err := APIRoot(text); got != want || err != nil {
				t.Errorf("APIRoot(%q) = %q, %v; want %q", text, got, err, want)
			}
		}
	}
	for _, raw := range []string{
		"", "a.test", "localhost:8080", "ftp://a.test", "http://", "http://a b", "http://a:99999",
		"https://a.test/v1/chat/completions", "https://jo:hunter2@a.test", "https://a.test?key=hunter2",
	} {
		if got, err := APIRoot(raw); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("APIRoot(%q) = %q, %v", raw, got, err)
		}
	}
}
