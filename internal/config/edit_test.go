package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSetLocalModelKeepsTheRest(t *testing.T) {
	for name, before := range map[string]string{
		"nested": "{\n  \"mode\": \"off\", // mine\n  \"local\": {\"primary\": {\"url\": \"http://a\", \"apiKey\": \"k\", \"context\": 9}}\n}",
		"dotted": "\ufeff{\"Local.Primary.file\": \"/a\", \"local.primary\": {\"context\": 9},\r\n\"mode\": \"off\" // mine\r\n}\r\n",
		"null":   "// mine\n{\"mode\": \"off\", \"local.primary.context\": 9, \"local\": null}",
		"last":   "{\"local.primary.context\": 9,\n\"mode\": \"off\" // mine\n}",
	} {
		env := Env{ConfigFile: filepath.Join(t.TempDir(), "config.json")}
		os.WriteFile(env.ConfigFile, []byte(before), 0o600)
		err := SetLocalModel(env.ConfigFile, "primary", LocalModel{Repo: "a/b", Quant: "Q8_0"})
		after, _ := os.ReadFile(env.ConfigFile)
		settings, problems := NewLoader(env).For("")
		diff := cmp.Diff(LocalModel{Repo: "a/b", Quant: "Q8_0", Context: 9}, settings.Local.Primary)
		if err != nil || diff != "" || problems != nil || settings.Mode != Off || !strings.Contains(string(after), "// mine") {
			t.Errorf("%s: %v %v %s\n%s", name, err, problems, diff, after)
		}
	}
}

func TestSetLocalModelLeavesABrokenFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.json")
	os.WriteFile(path, []byte(`{"mode": `), 0o600)
	err := SetLocalModel(path, "primary", LocalModel{Repo: "a/b"})
	if after, _ := os.ReadFile(path); err == nil || string(after) != `{"mode": ` {
		t.Errorf("%v: %s", err, after)
	}
}
