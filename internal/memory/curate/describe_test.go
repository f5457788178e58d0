package curate_test

import (
	"strings"
	"testing"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
)

func TestDescribe(t *testing.T) {
	for _, c := range []struct {
		text, title string
		category    memory.Category
	}{
		{"always use pnpm here", "Always use pnpm here", memory.Preference},
		{" Never use npm, because it breaks the lockfile.\n", "Never use npm", memory.Preference},
		{"Sign commits with GPG", "Sign commits with GPG", memory.Preference},
		{"We decided to drop Redis. It was idle.", "We decided to drop Redis", memory.Decision},
		{"pnpm install fails behind the proxy\nSet NO_PROXY.", "pnpm install fails behind the proxy", memory.Gotcha},
		{"The API listens on port 8080", "The API listens on port 8080", memory.Architecture},
		{"staging is read-only", "staging is read-only", memory.Architecture},
		{"Billing lives in pkg/pay", "Billing lives in pkg/pay", memory.Architecture},
		{"The " + strings.Repeat("very ", 30) + "end", "The " + strings.Repeat("very ", 10) + "very…", memory.Architecture},
		{strings.Repeat("库", 200), strings.Repeat("库", 59) + "…", memory.Architecture},
		{"...", "...", memory.Architecture},
		{"", "", memory.Architecture},
	} {
		want := memory.Statement{Category: c.category, Title: c.title, Content: strings.TrimSpace(c.text)}
		if got := curate.Describe(c.text); got != want {
			t.Errorf("Describe(%.40q) = %s %q, want %s %q", c.text, got.Category, got.Title, c.category, c.title)
		}
	}
}

func TestKey(t *testing.T) {
	// The statements in a group share a key, which no other group has.
	groups := [][]string{
		{"Always use pnpm", "always  use\nPNPM.", "Please always use `pnpm`!", "Always use pnpm, please.", "Always use pnpm. Thanks!", "Ａlways use pnpm"},
		{"Never use pnpm"},
		{"Don't use pnpm", "Don’t use pnpm", "do not use pnpm"},
		{"It is safe"}, {"It is not safe"},
		{"Use C"}, {"Use C++", "use c++."}, {"Use C#"},
		{"Use Node 2.2"}, {"Use Node 22"}, {"Use Node >=22"}, {"Offset is -1"}, {"Offset is 1"},
		{"Edit a/b.go", "edit a/b.go."}, {"Edit a/B.go"}, {"Edit a_b.go"},
		{"Use CI/CD", "use CI/CD"},
		{"Run git branch -d"}, {"Run git branch -D"},
		{"Run git add ."}, {"Run git add"}, {"Test ./..."}, {"Test ./"},
		{"请使用 pnpm。", "使用pnpm"}, {"不要使用 pnpm"},
		{"please"}, {"?"}, {"!"},
	}
	owner := map[string]string{}
	for _, group := range groups {
		key := curate.Key(group[0])
		if other, taken := owner[key]; taken || key == "" {
			t.Errorf("%q and %q share the key %q", other, group[0], key)
		}
		owner[key] = group[0]
		for _, text := range group[1:] {
			if got := curate.Key(text); got != key {
				t.Errorf("Key(%q) = %q, want %q", text, got, key)
			}
		}
	}
}
