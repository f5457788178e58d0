package curate_test

import (
	"testing"

	"github.com/lore/lore/internal/memory/curate"
)

func TestAgree(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"Always run the linter before committing.", "Before you commit, run the linter"}: true,
		{"No, stop adding emojis", "Don't use emoji"}:                                     true,
		{"Run the linter before committing", "Run the linter after committing"}:           false,
		{"Squash commits", "Never squash commits"}:                                        false,
		{"Wrap lines at 80 columns", "Wrap lines at 100 columns"}:                         false,
		{"Keep helpers in src/util", "Keep helpers in src/lib"}:                           false,
		{"Install packages with pnpm", "Install packages with npm"}:                       false,
		{"Prefer tabs over spaces", "Prefer spaces over tabs"}:                            false,
		{"Test every handler", "Test one handler"}:                                        false,
		{"Call `close()` first", "Call `flush()` first"}:                                  false,
	} {
		if got := curate.Agree(pair[0], pair[1]); got != want || curate.Agree(pair[1], pair[0]) != want {
			t.Errorf("%q: got %v, want %v both ways", pair, got, want)
		}
	}
}
