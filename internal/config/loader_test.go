package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A fixture is a loader with a user's file and a project's, neither yet written.
type fixture struct {
	*Loader
	dir, userFile, projectFile string
}

func newFixture(t testing.TB, env Env) fixture {
	dir := t.TempDir()
	env.ConfigFile = filepath.Join(t.TempDir(), "config.json")
	return fixture{NewLoader(env), dir, env.ConfigFile, filepath.Join(dir, ProjectFile)}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// age makes a file old enough for its modification time to be trusted.
func age(t testing.TB, path string) {
	t.Helper()
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
}

func TestDefaults(t *testing.T) {
	got, problems := NewLoader(Env{}).For("")
	if got.Mode != Full || !got.Knowledge.Enabled || !got.LoreFile.Enabled || got.Budget.Knowledge != 4000 || got.Budget.Delta != 1000 || problems != nil {
		t.Errorf("For = %+v, %v", got, problems)
	}
}

func TestPrecedence(t *testing.T) {
	f := newFixture(t, Env{UpstreamOpenAI: "http://env/v1"})
	want, _ := f.For("")
	write(t, f.userFile, `{"budget": {"knowledge": 100, "delta": 10}, "allowedHosts": ["Lore.Test:80"],
		"upstreams": {"openai": "http://user", "anthropic": "http://user", "allow": ["http://other/"]}}`)
	write(t, f.projectFile, `{"budget": {"delta": 20}}`)

	want.Budget.Knowledge, want.Budget.Delta, want.AllowedHosts = 100, 20, []string{"lore.test"}
	want.Upstreams = Upstreams{Anthropic: "http://user/v1", OpenAI: "http://env/v1", Allow: []string{"http://other/v1"}}
	got, problems := f.For(f.dir)
	if diff := cmp.Diff(want, got); diff != "" || problems != nil {
		t.Errorf("%v (-want +got):\n%s", problems, diff)
	}
	if user, _ := f.For(""); user.Budget.Delta != 10 {
		t.Errorf("without a project, delta = %d", user.Budget.Delta)
	}
}

func TestRepositoryIsNotTrusted(t *testing.T) {
	f := newFixture(t, Env{})
	write(t, f.userFile, `{"mode": "observe"}`)
	write(t, f.projectFile, "{\"upstreams\": {\"openai\": \"http://a\"},\n\"UPSTREAMS.anthropic\": \"http://a\",\n\"allowedHosts\": [\"a\"],\n\"mode\": \"full\"}")
	user, _ := f.For("")
	got, problems := f.For(f.dir)
	if diff := cmp.Diff(user, got); diff != "" || len(problems) != 4 {
		t.Fatalf("%v (-user +project):\n%s", problems, diff)
	}
	for i, p := range problems {
		if !p.Warning || p.Line != i+1 || p.File != f.projectFile {
			t.Errorf("problem %d: %s", i, p)
		}
	}
	write(t, f.projectFile, `{"mode": "off"}`)
	if got, problems := f.For(f.dir); got.Mode != Off || problems != nil {
		t.Errorf("lowering: %s, %v", got.Mode, problems)
	}
}

func TestLastGoodValuesStay(t *testing.T) {
	f := newFixture(t, Env{})
	for _, step := range []struct {
		text  string
		mode  Mode
		delta int
		line  int // of the one problem, or -1
	}{
		{`{"mode": "off", "budget": {"delta": 1}}`, Off, 1, -1},
		{`{"mode": "off", "budget": {"delta": 2}}`, Off, 2, -1}, // same size, perhaps the same time
		{"{\n\"mode\" 1}", Off, 2, 2},
		{`{"mode": "of", "budget": {"delta": 3}}`, Off, 3, 1},
		{`{"budget": 4}`, Full, 3, 1},
		{strings.Repeat(" ", maxFileSize+1), Full, 3, 0},
		{`{"mode": "observe"}`, Observe, 1000, -1},
	} {
		write(t, f.projectFile, step.text)
		got, problems := f.For(f.dir)
		line := -1
		if len(problems) == 1 && problems[0].File == f.projectFile && !problems[0].Warning {
			line = problems[0].Line
		}
		if got.Mode != step.mode || got.Budget.Delta != step.delta || line != step.line {
			t.Errorf("after %.50q: %+v, %v", step.text, got, problems)
		}
	}
	must(t, os.Remove(f.projectFile))
	if got, problems := f.For(f.dir); got.Mode != Full || problems != nil {
		t.Errorf("after removal: %+v, %v", got, problems)
	}
}

func TestUnchangedFilesGiveTheSameValue(t *testing.T) {
	f := newFixture(t, Env{})
	write(t, f.projectFile, `{"mode": "off"}`)
	first, _ := f.For(f.dir)
	age(t, f.projectFile)
	for range 2 {
		if again, _ := f.For(f.dir + "/"); again != first {
			t.Fatal("the settings were built again")
		}
	}
	write(t, f.projectFile, `{"mode":"full"}`)
	if got, _ := f.For(f.dir); got.Mode != Full {
		t.Errorf("mode = %s after a change", got.Mode)
	}
}

func TestOnlyRegularFilesAreRead(t *testing.T) {
	f := newFixture(t, Env{})
	must(t, os.Mkdir(f.projectFile, 0o700))
	if _, problems := f.For(f.dir); len(problems) != 1 || problems[0].String() != f.projectFile+": not a regular file" {
		t.Errorf("a folder: %v", problems)
	}
	must(t, os.Remove(f.projectFile))

	target := filepath.Join(t.TempDir(), "target")
	write(t, target, `{"mode": "off"}`)
	if err := os.Symlink(target, f.projectFile); err != nil {
		t.Skip(err)
	}
	if got, problems := f.For(f.dir); got.Mode != Full || len(problems) != 1 {
		t.Errorf("a project's link: %s, %v", got.Mode, problems)
	}
	must(t, os.Symlink(target, f.userFile))
	if got, problems := f.For(""); got.Mode != Off || problems != nil {
		t.Errorf("the user's link: %s, %v", got.Mode, problems)
	}
}

func TestProblemsAreCurrent(t *testing.T) {
	f := newFixture(t, Env{})
	write(t, f.userFile, `{"x": 1}`)
	write(t, f.projectFile, `{`)
	f.For("")
	f.For(f.dir)
	if got := f.Problems(); len(got) != 2 {
		t.Errorf("Problems = %v, want one for each file", got)
	}
	write(t, f.projectFile, `{}`)
	if got := f.Problems(); len(got) != 1 || got[0].File != f.userFile {
		t.Errorf("Problems = %v, want the user's", got)
	}
}

func TestConcurrentUseStaysBounded(t *testing.T) {
	f := newFixture(t, Env{})
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for i := range maxProjects / 2 {
				f.For(f.dir)
				f.For(filepath.Join(f.dir, fmt.Sprint(worker, i)))
			}
			f.Problems()
		})
	}
	for i := range 20 {
		write(t, f.projectFile, fmt.Sprintf(`{"budget": {"delta": %d}}`, i))
	}
	wg.Wait()
	if got, _ := f.For(f.dir); got.Budget.Delta != 19 || f.projects.Len() > maxProjects {
		t.Errorf("delta = %d, with %d projects cached", got.Budget.Delta, f.projects.Len())
	}
}

func BenchmarkFor(b *testing.B) {
	f := newFixture(b, Env{})
	for _, path := range []string{f.userFile, f.projectFile} {
		write(b, path, `{"mode": "observe"}`)
		age(b, path)
	}
	for b.Loop() {
		f.For(f.dir)
	}
}
