package curate

import (
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/tooluse"
)

// maxChecks is the most steps in a habit.
const maxChecks = 4

var (
	upkeep = lazy(`^(?:\S+ ){0,2}(?:fmt|format|generate|codegen|prettier|black|gofmt|gofumpt|goimports)(?: |$)`)
	// oneOff is an argument that picks a file, a package or a test.
	oneOff = lazy(` [^ ]*\w[./]\w`, ` \./\w`, ` (?:-run|-k|-t|-g|--grep|--filter|--test\w+|--) ?`, `::`, ` --(?:version|help)`)
)

// habits returns the checks that passed between the last edit and a commit, or
// the end of a turn. Before the end of a turn, one check alone is no habit.
func habits(done []deed) []Finding {
	var all []Finding
	var checks []run
	var cited []int // from the last edit on
	for _, d := range done {
		switch {
		case d.edits != nil:
			checks, cited = nil, slices.Clone(d.events)
		case cited == nil, d.masked:
		case d.replied && len(checks) > 1 && len(checks) <= maxChecks:
			all = append(all, habitOf("after edits", checks, slices.Concat(cited, d.events)))
			checks, cited = nil, nil
		case !d.failed:
			for _, r := range d.runs {
				if r.purpose == tooluse.Committing {
					if len(checks) > 0 && len(checks) <= maxChecks {
						all = append(all, habitOf("before a commit", checks, slices.Concat(cited, d.events)))
					}
					checks, cited = nil, nil
					break
				}
				if isRoutine(r) && !slices.ContainsFunc(checks, func(c run) bool { return !differs(c, r) }) {
					checks, cited = append(checks, r), append(cited, d.events...)
				}
			}
		}
	}
	return all
}

func isRoutine(r run) bool {
	return (r.isCheck() || upkeep.in(r.String())) && r.isRepeatable() && !oneOff.in(r.String())
}

func habitOf(when string, checks []run, events []int) Finding {
	names := make([]string, len(checks))
	for i, r := range checks {
		names[i] = strings.Replace(r.String(), " run ", " ", 1)
	}
	slices.Sort(names)
	return Finding{Kind: Habit, Key: when + ": " + strings.Join(names, "; "), Events: events, Statement: memory.Statement{
		Category: memory.Pattern,
		Title:    "Checks " + when,
		Content:  "The usual checks " + when + ": " + code(checks) + ".",
	}}
}
