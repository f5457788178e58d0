package curate_test

import (
	"slices"
	"testing"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
)

func TestReplaces(t *testing.T) {
	const pnpm = "Always use pnpm here"
	for _, pair := range [][2]string{
		{"We use bun now, not pnpm", pnpm},
		{"switch from pnpm to bun", pnpm},
		{"We've switched to bun.", pnpm},
		{"use bun instead of pnpm", pnpm},
		{"stop using pnpm", pnpm},
		{"we no longer use pnpm", pnpm},
		{"We don't use pnpm anymore.", pnpm},
		{"Stop using pnpm, we use bun now", pnpm},
		{"Always use bun", "Use `pnpm` as the package manager because it is fast."},
		{"Always use bun", "Use pnpm, not npm."},
		{"Always use bun", "Always use pnpm, never npm"},
		{"We use valibot now, not zod", "We decided to use Zod."},
		{"Always use yup", "Use zod, not yup"},
		{"Never use tabs", "Always use tabs"},
		{"We decided to drop Redis.", "We decided to use Redis."},
		{"Use flake8 for linting", "Use ruff for linting"},
		{"Use ruff for formatting", "Always use black"},
		{"Stop using ruff", "Use ruff for linting"},
		{"The API listens on 9090.", "The API listens on 8080."},
		{"You can push to main.", "Never push to main."},
		{"You are allowed to push to main.", "Don't push to main."},
		{"Never push to main.", "You can push to main."},
		{"Always sign commits", "You no longer need to sign commits"},
		{"Always squash commits", "Don't squash commits."},
		{"Use spaces for indentation", "Use tabs for indentation"},
		{"Indent with 2 spaces", "Always use tabs"},
		{"Use 2 spaces", "Use 4 spaces for indentation"},
		{"I prefer double quotes", "Always use single quotes"},
		{"Reply in German", "Always answer in English"},
		{"Write commit messages in German", "Always write commit messages in English"},
		{"Run the tests with vitest", "Always run tests with jest"},
		{"Use yarn in the legacy folder", "Use npm in the legacy folder"},
		{"We use Node 22 now", "Always use Node 20"},
		{"Keep lines under 100 characters", "Keep lines under 80 characters"},
		{"Never write functions longer than 50 lines", "Never write functions longer than 30 lines"},
	} {
		if !curate.Replaces(pair[0], pair[1]) {
			t.Errorf("%q does not replace %q", pair[0], pair[1])
		}
	}
	for _, pair := range [][2]string{
		{"use npm in the legacy folder", "use pnpm here"},
		{"use pnpm here", "use npm in the legacy folder"},
		{"never use npm", "use pnpm, not npm"},
		{"use pnpm, not npm", "never use npm"},
		{"use pnpm, not yarn", "use pnpm, not npm"},
		{"We use bun now, not pnpm", "run pnpm lint before each commit"},
		{"We use bun now, not pnpm", "Always use pnpm and pin every version"},
		{"We use bun now, not pnpm", "Always use pnpm. Commit the lockfile."},
		{"We use bun now, not pnpm", "Use pnpm; never commit node_modules"},
		{"Always use uv", pnpm},
		{"You can use bun", pnpm},
		{"Use black for formatting", "Use ruff for linting"},
		{"Use ruff for linting", "Use black for formatting"},
		{"Always use prettier", "Use biome for linting"},
		{"Always use vitest", "Always use pytest"},
		{"Use bun for now", pnpm},
		{"Should we use bun?", pnpm},
		{"Use bun, except in CI", pnpm},
		{"Never use pnpm 8", pnpm},
		{"Use pnpm", pnpm},
		{"Never use yarn", "Never use npm"},
		{"Never use port 9090", "Never use port 8080"},
		{"Always run linter number 2", "Always run linter number 1"},
		{"Follow RFC 3339", "Follow RFC 7807"},
		{"Use pnpm on Node 20", "Use pnpm on Node 18"},
		{"Always support Python 3.12", "Always support Python 3.11"},
		{"Use snake_case for columns", "Use camelCase for variables"},
		{"Don't always squash commits", "Never squash commits"},
		{"", ""},
	} {
		if curate.Replaces(pair[0], pair[1]) {
			t.Errorf("%q replaces %q", pair[0], pair[1])
		}
	}
}

func TestAChangeSaidInChatIsARuleThatReplaces(t *testing.T) {
	for _, text := range []string{
		"We use bun now, not pnpm", "switch from pnpm to bun", "no, use bun instead of pnpm", "stop using pnpm", "we no longer use pnpm",
		"Thanks. We've moved from pnpm to bun. Install the packages.", "let's switch to bun", "We're using bun now.", "use bun now",
		"Don't use pnpm anymore", "we replaced pnpm with bun", "We stopped using pnpm.", "From now on, use bun.", "we dropped pnpm",
		"We are back to bun.", "we switched back to bun", "Let's go back to bun.", "Change of plan: use bun from now on.", "We use bun again.",
		"Forget pnpm, we use bun now.", "Scratch that, always use bun.", "Always use yarn. Scratch that, always use bun.",
		"Our package manager is now bun.", "From now on use bun for everything.", "We moved to bun last week, so use that from now on.",
	} {
		got := curate.Rules(text)
		if len(got) != 1 || !got[0].Category.IsRule() || !curate.Replaces(got[0].Content, "Always use pnpm here") {
			t.Errorf("Rules(%q) = %q", text, got)
		}
	}
	for _, text := range []string{"switch from main to dev", "use a set instead of a list", "stop using the cache", "use bun instead of pnpm for this", "switch to bun?",
		"Let's go back to main.", "go back to tabs", "Our linter is broken.", "Forget it, use a map."} {
		if got := curate.Rules(text); got != nil {
			t.Errorf("Rules(%q) = %q", text, got)
		}
	}
}

func TestRepeals(t *testing.T) {
	for text, want := range map[string]bool{
		"You don't need to run the tests before committing anymore.":         true,
		"Thanks. You no longer have to run tests before committing.":         true,
		"ok, no need to run the tests before committing any more":            true,
		"Don't run the tests before committing anymore, because CI does.":    true,
		"We no longer run tests before committing.":                          true,
		"You don't need to run the tests before committing.":                 false,
		"You don't need to run the tests anymore.":                           false,
		"We no longer run tests before committing?":                          false,
		"> You don't need to run the tests before committing anymore.\nWhy?": false,
	} {
		got := slices.ContainsFunc(curate.Repeals(text), func(s memory.Statement) bool {
			return curate.Replaces(s.Content, "Always run the tests before committing.")
		})
		if got != want {
			t.Errorf("%q repeals the rule: %v", text, got)
		}
	}
}

func TestRestates(t *testing.T) {
	groups := [][]string{
		{"Always use pnpm.", "Use pnpm here", "We use pnpm in this repo", "In this project, we use `pnpm` as our package manager."},
		{"Never use pnpm", "Don't use pnpm here.", "We no longer use pnpm"},
		{"Use pnpm, not npm", "Use pnpm instead of npm", "I prefer pnpm over npm"},
		{"Use npm, not pnpm"},
		{"Use ruff for linting"},
		{"Use ruff for formatting"},
		{"You don't need to use pnpm"},
		{"Use pnpm 9"},
		{"Use pnpm 10"},
		{"Use pnpm in web/"},
		{"Use pnpm in api/"},
		{"Only use pnpm in api/"},
		{"Use pnpm because npm breaks the lockfile"},
		{"Use pnpm?"},
		{"Don't always use pnpm"},
		{"Always run the linter before a commit", "You must run the linter before a commit."},
		{"The cache is shared"},
		{"The cache is not shared"},
	}
	for i, group := range groups {
		for j, other := range groups {
			for _, a := range group {
				for _, b := range other {
					if got := curate.Restates(a, b); got != (i == j) {
						t.Errorf("Restates(%q, %q) = %v", a, b, got)
					}
					if i == j && curate.Replaces(a, b) {
						t.Errorf("%q replaces %q, which it restates", a, b)
					}
				}
			}
		}
	}
}

func TestPaths(t *testing.T) {
	for text, want := range map[string][]string{
		"Routes live in `src/api/routes.ts:12`, and (./scripts/gen.sh) writes src/api/routes.ts.": {"src/api/routes.ts", "scripts/gen.sh"},
		"Never edit vendor/ or go.mod; see internal/store and the Makefile":                       {"vendor", "go.mod", "internal/store", "Makefile"},
		"See https://example.com/a/b.md, example.com/a/b.go, /etc/app.conf and ~/notes.md":        nil,
		`Not src/**/*.ts, *.go, ../up.go, src/../x.go, src/{a,b}.ts, C:\a\b.go or $HOME/a.go`:     nil,
		"Use Node.js and/or CI/CD for read/write, e.g. 1/2 of v1.2, net/http, .ts files, ./...":   nil,
		"Read process.env, call res.json() and import @scope/pkg/index.js":                        nil,
	} {
		if got := curate.Paths(text); !slices.Equal(got, want) {
			t.Errorf("Paths(%q) = %q, want %q", text, got, want)
		}
	}
}

func BenchmarkReplaces(b *testing.B) {
	for b.Loop() {
		curate.Replaces("We use bun now, not pnpm", "Always run the linter before you commit in this repo.")
	}
}
