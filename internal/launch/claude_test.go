package launch

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// seeClaude finds a value in the --settings file, or the other arguments.
func seeClaude(t *testing.T, l launched, name string) string {
	if name == "args" {
		return strings.Join(l.Args[2:], " ")
	}
	return seeJSON(t, read(t, l.Args[1]), name)
}

func TestClaude(t *testing.T) {
	const (
		url     = "env ANTHROPIC_BASE_URL"
		search  = "env ENABLE_TOOL_SEARCH"
		compact = "env DISABLE_AUTO_COMPACT"
	)
	baseURL := func(host string) string { return `{"env": {"ANTHROPIC_BASE_URL": "https://` + host + `"}}` }
	check(t, "claude", seeClaude, []scenario{{
		name: "defaults",
		want: vars{url: "<>", search: "true", compact: "1", "env CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1", "env DISABLE_COMPACT": ""},
	}, {
		name: "a custom base URL may not support tool search",
		env:  []string{"ANTHROPIC_BASE_URL=https://env.test"},
		want: vars{url: "<https://env.test/v1>", search: ""},
	}, {
		name:  "the user's own switches win",
		env:   []string{"ENABLE_TOOL_SEARCH=false"},
		files: vars{".claude.json": `{"autoCompactEnabled": true}`},
		want:  vars{search: "", compact: ""},
	}, {
		name: "compaction kept",
		spec: Spec{KeepCompaction: true},
		want: vars{compact: ""},
	}, {
		name:  "untidy user settings beat the environment",
		env:   []string{"ANTHROPIC_BASE_URL=https://env.test", "CLAUDE_CONFIG_DIR=$HOME/cc"},
		files: vars{"cc/settings.json": "\uFEFF// mine\r\n" + baseURL("user.test") + "\r\n// end"},
		want:  vars{url: "<https://user.test/v1>"},
	}, {
		name: "local settings beat the project's, once trusted",
		files: vars{
			".claude.json":                     `{"projects": {"$HOME/shop": {"hasTrustDialogAccepted": true}}}`,
			"shop/.claude/settings.json":       baseURL("project.test"),
			"shop/.claude/settings.local.json": baseURL("local.test"),
		},
		want: vars{url: "<https://local.test/v1>"},
	}, {
		name:    "an untrusted folder's URL is not promoted",
		files:   vars{"shop/.claude/settings.json": baseURL("project.test")},
		warning: "not trusted",
		direct:  true,
	}, {
		name:  "setting sources",
		args:  []string{"-p", "--setting-sources=user"},
		files: vars{"shop/.claude/settings.json": baseURL("project.test")},
		want:  vars{url: "<>"},
	}, {
		name:  "the user's settings file is merged",
		args:  []string{"-p", "--settings", "own.json", "--", "--settings"},
		files: vars{"shop/own.json": `{"n": 12345678901234567890, "env": {"A": "b", "ANTHROPIC_BASE_URL": "https://own.test"}}`},
		want:  vars{url: "<https://own.test/v1>", "env A": "b", "n": "12345678901234567890", "args": "-p -- --settings"},
	}, {
		name: "inline settings are merged, with their proxy",
		args: []string{`--settings={"model": "opus", "env": {"HTTPS_PROXY": "http://proxy.test", "NO_PROXY": ".corp"}}`},
		want: vars{"model": "opus", "env NO_PROXY": ".corp,localhost,127.0.0.1,::1", "args": ""},
	}, {
		name:    "Bedrock",
		files:   vars{".claude/settings.json": `{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}`},
		warning: "CLAUDE_CODE_USE_BEDROCK",
		direct:  true,
	}, {
		name:    "broken settings",
		files:   vars{".claude/settings.json": `{"env": `},
		warning: "settings.json",
		direct:  true,
	}})
}

func TestClaudeRulesKeepTheirFolder(t *testing.T) {
	l := scenario{
		args:  []string{"--settings", "../own.json"},
		files: vars{"own.json": `{"permissions": {"deny": ["Read(/secrets/**)", "Read(//etc/**)", "Bash(/bin/rm *)"]}}`},
	}.prepare(t, "claude")
	got := seeClaude(t, l, "permissions deny")
	if !strings.HasPrefix(got, `["Read(//`) || !strings.HasSuffix(got, `/Jo Doe/secrets/**)","Read(//etc/**)","Bash(/bin/rm *)"]`) {
		t.Errorf("rules = %s", got)
	}
}

func TestClaudeTokenIsPrivate(t *testing.T) {
	l := scenario{}.prepare(t, "claude")
	if strings.Contains(strings.Join(l.Args, " "), gateway) {
		t.Errorf("the route is on the command line: %q", l.Args)
	}
	file := l.Args[1]
	if info, err := os.Stat(file); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("settings file: %v, %v", info, err)
	}
	if err := l.Close(); err != nil || exists(filepath.Dir(file)) {
		t.Errorf("Close left %s: %v", file, err)
	}
}
