package main

import (
	"fmt"
	"strings"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
)

// A score counts statements for precision, and messages for recall.
type score struct {
	messages, withRule, recalled int
	statements, right            int
	misses                       []string
}

func (s *score) add(m message, found []memory.Statement) {
	before := s.right
	for _, st := range found {
		s.statements++
		if m.label == allRule || m.label != noRule && strings.Contains(strings.ToLower(st.Content), strings.ToLower(m.label)) {
			s.right++
		} else {
			s.misses = append(s.misses, fmt.Sprintf("- wrong, %s: %q\n", m.source, st.Content))
		}
	}
	if s.messages++; m.label == noRule {
		return
	}
	if s.withRule++; s.right > before {
		s.recalled++
	} else {
		s.misses = append(s.misses, fmt.Sprintf("- missed, %s: %q\n", m.source, memory.Clip(m.text, 120)))
	}
}

func (s *score) row(name string) []any {
	share := func(n, of int) string { return fmt.Sprintf("%s (%d of %d)", rig.Percent(n, of), n, of) }
	return []any{name, s.messages, share(s.right, s.statements), share(s.recalled, s.withRule)}
}

func report(part string, messages []message) string {
	var all, recorded, made score
	for _, m := range messages {
		found := curate.Rules(m.text)
		if all.add(m, found); m.source == written {
			made.add(m, found)
		} else {
			recorded.add(m, found)
		}
	}
	table := rig.Table{
		Title:   "The rule curator: " + part,
		Method:  "Precision is over the statements found. Recall is over the messages that hold a rule.",
		Columns: []string{"Source", "Messages", "Precision", "Recall"},
	}
	table.Add(all.row("All")...)
	table.Add(recorded.row("Real")...)
	table.Add(made.row("Written")...)
	return table.String() + strings.Join(all.misses, "")
}
