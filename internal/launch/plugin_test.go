package launch

import (
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// seeLink finds a field of the greeting, or for "PROTOCOL ROOT" what the link answers.
func seeLink(agent string) func(*testing.T, launched, string) string {
	return func(t *testing.T, l launched, name string) string {
		greeting := seeEnv(t, l, "LORE_RUN_"+strings.ToUpper(agent))
		protocol, root, asks := strings.Cut(name, " http")
		if !asks {
			return seeJSON(t, greeting, name)
		}
		resp, err := http.Post(seeJSON(t, greeting, "url"), "", strings.NewReader(encode(object{"protocol": protocol, "root": "http" + root})))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		answer, _ := io.ReadAll(resp.Body)
		return strings.TrimSpace(string(answer))
	}
}

func TestPi(t *testing.T) {
	check(t, "pi", seeLink("pi"), []scenario{{
		name: "routes",
		spec: Spec{Anthropic: "https://a.test/v1"},
		env:  []string{"HTTPS_PROXY=http://proxy.test", `LORE_RUN_ROUTES={"` + gateway + `/p/outer": "https://outer.test/v1"}`},
		want: vars{
			"anthropic https://api.anthropic.com/v1":       "<https://a.test/v1>/v1",
			"openai https://api.openai.com/v1":             "<>/v1",
			"openai https://chatgpt.com/backend-api/codex": "<>/v1",
			"openai https://api.z.ai/api/coding/paas/v4":   "<https://api.z.ai/api/coding/paas/v4>/v1",
			"openai " + gateway + "/p/outer/v1":            "<https://outer.test/v1>/v1",
			"openai https://x.test/{ACCOUNT}/v1":           errBaseURL.Error(),
			"env NO_PROXY":                                 "localhost,127.0.0.1,::1",
			"compacts":                                     "true",
		},
	}, {
		name:  "the user's compaction setting wins",
		files: vars{"shop/.pi/settings.json": "\uFEFF{\"compaction\": {\"enabled\": true}}\r\n"},
		want:  vars{"compacts": "false"},
	}, {
		name: "local models",
		spec: Spec{Local: true},
		want: vars{"local": "<local>/v1", "openai https://x.test/v1": "`lore run --local` routes only the local models"},
	}, {
		name: "Lore does not compact",
		spec: Spec{KeepCompaction: true},
		want: vars{"compacts": "false"},
	}})
}

func TestPiArguments(t *testing.T) {
	l := scenario{args: []string{"-p", "hi"}}.prepare(t, "pi")
	if l.Args[0] != "--extension" || read(t, l.Args[1]) != read(t, "../../plugins/pi.js") || !slices.Equal(l.Args[2:], []string{"-p", "hi"}) {
		t.Errorf("args = %q", l.Args)
	}
	install := []string{"install", "npm:tool"}
	if l := (scenario{args: install}).prepare(t, "pi"); !slices.Equal(l.Args, install) {
		t.Errorf("args = %q, want %q", l.Args, install)
	}
}

func TestOpenCode(t *testing.T) {
	check(t, "opencode", seeLink("opencode"), []scenario{
		{name: "defaults", want: vars{"compacts": "true", "openai https://x.test/v1": "<https://x.test/v1>/v1"}},
		{name: "the user's switch wins", env: []string{"OPENCODE_DISABLE_AUTOCOMPACT=0"}, want: vars{"compacts": "false"}},
		{name: "no plugins", args: []string{"run", "--pure"}, warning: "pure", direct: true},
		{name: "broken config", env: []string{openCodeInline + "={"}, warning: openCodeInline, direct: true},
	})
}

func TestOpenCodeKeepsTheUsersSettings(t *testing.T) {
	l := scenario{env: []string{openCodeInline + `={"theme": "{env:T}", "plugin": ["mine"]}`, "NPM_CONFIG_FETCH_RETRIES=5"}}.prepare(t, "opencode")
	inline, _ := format(jsonc).parse([]byte(seeEnv(t, l, openCodeInline)))
	list := inline.list("plugin")
	if inline.text("theme") != "{env:T}" || len(list) != 2 || list[0] != "mine" {
		t.Fatalf("the config is %v", inline)
	}
	if file, err := url.Parse(list[1].(string)); err != nil || !strings.HasSuffix(file.Path, filepath.ToSlash(filepath.Join(l.tempDir, pluginEntry))) {
		t.Errorf("the plugin is %v", list[1])
	}
	if got := seeEnv(t, l, "LORE_RUN_UNSET"); got != "npm_config_fetch_timeout" {
		t.Errorf("Lore set %q", got)
	}
}

func TestLinkAnswersOnlyAtItsPathAndUntilItCloses(t *testing.T) {
	l := scenario{}.prepare(t, "pi")
	address := seeLink("pi")(t, l, "url")
	status := func(address string) int {
		resp, err := http.Post(address, "", strings.NewReader(`{"root": "https://x.test"}`))
		if err != nil {
			return 0
		}
		resp.Body.Close()
		return resp.StatusCode
	}
	got := []int{status(address), status(address[:len(address)-1])}
	l.Close()
	if got = append(got, status(address)); !slices.Equal(got, []int{http.StatusOK, http.StatusNotFound, 0}) {
		t.Errorf("the statuses are %v", got)
	}
}
