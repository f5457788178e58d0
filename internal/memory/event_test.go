package memory

import (
	"strings"
	"testing"
)

func TestTheStartOfACallReadsLikeTheWhole(t *testing.T) {
	const arguments = `{"path":"a.go","line":7,"edits":[{"old":"one\n\t\"two\" \u00e9 three"}]}`
	for cut := strings.Index(arguments, `\n`); cut < len(arguments); cut++ {
		e := Event{Kind: ToolCall, Text: arguments[:cut]}
		if got := e.PlainStart(); !strings.HasPrefix(got, "path: a.go\nline: 7\nedits.0.old: one") {
			t.Errorf("%s reads as %q", e.Text, got)
		}
	}
	for cut := 1; cut < len(arguments); cut++ {
		if e := (Event{Kind: ToolCall, Text: arguments[:cut]}); e.PlainStart() == "" {
			t.Errorf("%s reads as nothing", e.Text)
		}
	}
}
