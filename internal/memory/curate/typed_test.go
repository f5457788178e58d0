package curate_test

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/lore/lore/internal/memory/curate"
)

//go:embed testdata/typed.txt
var typed string

func TestMessagesAsPeopleTypeThem(t *testing.T) {
	for line := range strings.Lines(typed) {
		sign, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if sign != "+" && sign != "-" {
			continue
		}
		text, old, isChange := strings.Cut(strings.ReplaceAll(text, `\n`, "\n"), " | ")
		rules := contents(text)
		got := rules != nil
		if got {
			text = rules[0]
		}
		if isChange {
			got = curate.Replaces(text, old)
		}
		if got != (sign == "+") {
			t.Errorf("%s: found %q", strings.TrimSpace(line), rules)
		}
	}
}
