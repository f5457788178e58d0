package launch

import (
	"context"
	"crypto/rand"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const gateway = "http://127.0.0.1:3207"

// vars is a set of variables, files or expectations, by name.
type vars = map[string]string

// A scenario is one launch of a stub agent, from a home with a space in it.
type scenario struct {
	name  string
	files vars // by path under home; the project is "shop"; $HOME is expanded
	env   []string
	args  []string
	spec  Spec // Anthropic, OpenAI and KeepCompaction

	// want holds what the agent must see, with "" for nothing. A route is
	// written as its upstream in angle brackets, so "<>" is the default.
	want    vars
	warning string // part of the only warning, if one is expected
	direct  bool   // the agent must start untouched
}

// A launched is a prepared scenario.
type launched struct {
	*Command
	home   string
	routes *[]string // pairs of a base URL and its notation in scenario.want
}

// check runs scenarios for an agent. see returns what the agent would find
// under one of the names in want.
func check(t *testing.T, agent string, see func(*testing.T, launched, string) string, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			l := s.prepare(t, agent)
			got := vars{}
			for name := range s.want {
				seen := see(t, l, name) // which may add a route
				got[name] = strings.NewReplacer(*l.routes...).Replace(seen)
			}
			if len(got) > 0 && !maps.Equal(got, s.want) {
				t.Errorf("agent's view (-want +got):\n%s", cmp.Diff(s.want, got))
			}
			if all := strings.Join(l.Warnings, "\n"); len(l.Warnings) != min(len(s.warning), 1) || !strings.Contains(all, s.warning) {
				t.Errorf("warnings = %q, want %q", all, s.warning)
			}
		})
	}
}

// prepare also checks what holds for every launch: an upstream is routed once,
// nothing under home changes, and a direct launch is the user's own.
func (s scenario) prepare(t *testing.T, agent string) launched {
	t.Helper()
	home := filepath.Join(t.TempDir(), "Jo Doe")
	write(t, filepath.Join(home, "shop", ".git", "HEAD"), "")
	for path, content := range s.files {
		write(t, filepath.Join(home, path), strings.ReplaceAll(content, "$HOME", filepath.ToSlash(home)))
	}
	spec := s.spec
	spec.Name = filepath.Join(home, "bin", agent+".cmd")
	write(t, spec.Name, "")
	spec.Args, spec.Dir, spec.Gateway = s.args, filepath.Join(home, "shop"), gateway
	spec.Env = []string{"HOME=" + home, "USERPROFILE=" + home}
	for _, entry := range s.env {
		spec.Env = append(spec.Env, strings.ReplaceAll(entry, "$HOME", home))
	}
	var pairs []string
	routed := map[string]bool{}
	spec.Route = func(_ context.Context, upstream string) (string, error) {
		if routed[upstream] {
			t.Errorf("upstream %q was routed twice", upstream)
		}
		routed[upstream] = true
		base := gateway + "/p/" + rand.Text()
		pairs = append(pairs, base, "<"+upstream+">")
		return base, nil
	}

	before := snapshot(t, home)
	cmd, err := Prepare(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Close() })
	if diff := cmp.Diff(before, snapshot(t, home)); diff != "" {
		t.Errorf("the user's files changed:\n%s", diff)
	}
	if untouched := cmp.Equal(cmd.Args, spec.Args) && cmp.Equal(cmd.Env, spec.Env); untouched != s.direct {
		t.Errorf("untouched = %t, want %t; warnings: %q", untouched, s.direct, cmd.Warnings)
	}
	return launched{cmd, home, &pairs}
}

// seeEnv finds a variable, or under "args" the arguments.
func seeEnv(_ *testing.T, l launched, name string) string {
	if name == "args" {
		return strings.Join(l.Args, " ")
	}
	return environ(l.Env).get(name)
}

// seeJSON finds the value at a space-separated path in a document.
func seeJSON(t *testing.T, document, path string) string {
	t.Helper()
	doc, err := format(jsonc).parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	switch v := doc.at(strings.Fields(path)...).(type) {
	case nil:
		return ""
	case string:
		return v
	default:
		return encode(v)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func snapshot(t *testing.T, dir string) vars {
	t.Helper()
	files := vars{}
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path] = read(t, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
