package lorefile_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/memory"
)

// Each history runs git some hundred times, so there are too few for rapid to be of use.
var histories = flag.Uint64("histories", 3, "how many random histories of two clones to try")

// An author changes knowledge at random, and keeps track of what it should be.
type author struct {
	*rand.Rand
	written int
	// gone are the wordings that were replaced or deleted in this round.
	want, gone []string
}

// sentence returns one that restates and replaces no other.
func (p *author) sentence() string {
	p.written++
	s := fmt.Sprintf("The %c%c%c job of %s runs nightly.", 'a'+p.IntN(26), 'a'+p.written/26, 'a'+p.written%26, []string{"shop", "web_ui"}[p.IntN(2)])
	p.want = append(p.want, s)
	return s
}

// pick gives up one of a tree's entries, unless the other clone has changed all of them.
func (p *author) pick(w tree) (memory.Fact, bool) {
	facts := slices.DeleteFunc(w.factsOf(w.owner()), func(f memory.Fact) bool { return !slices.Contains(p.want, f.Content) })
	if len(facts) < 2 { // an emptied file deletes nothing
		return memory.Fact{}, false
	}
	slices.SortFunc(facts, func(a, b memory.Fact) int { return strings.Compare(a.Content, b.Content) })
	f := facts[p.IntN(len(facts))]
	p.want, p.gone = slices.DeleteFunc(p.want, func(s string) bool { return s == f.Content }), append(p.gone, f.Content)
	return f, true
}

func (p *author) change(w tree) {
	inFile := func(content string) string { // Lore escapes what it writes, and people do not
		if strings.Contains(w.text(), content) {
			return content
		}
		return strings.ReplaceAll(content, "_", `\_`)
	}
	kind := p.IntN(6)
	switch kind {
	case 0:
		w.remember(p.sentence())
	case 1:
		w.add("- " + p.sentence())
	default:
		f, ok := p.pick(w)
		if !ok {
			return
		}
		if kind >= 4 && f.Worktree == "" { // the memory changes too, and loses
			w.reword(f.ID, "The memory changed "+f.Content)
		}
		if kind%2 == 0 {
			w.edit(inFile(f.Content), p.sentence())
		} else {
			w.remove(inFile(f.Content))
		}
	}
	w.sync()
	synced := w.text()
	w.sync()
	w.same("a second sync", []string{w.text()}, []string{synced})
}

func TestRandomHistoriesConverge(t *testing.T) {
	t.Parallel()
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			a, b := clones(t)
			p := &author{Rand: rand.New(rand.NewPCG(seed, 0)), want: a.listed()}
			for range 3 {
				p.gone = nil
				editors := [][]tree{{a}, {b}, {a, b}}[p.IntN(3)]
				for _, w := range editors {
					for range 1 + p.IntN(3) {
						p.change(w)
					}
					if len(editors) == 1 {
						w.holds(p.want...)
						w.knows(p.want...)
					}
				}
				converged(a, b)
				if len(editors) == 2 { // where changes are next to each other, git keeps both sides' lines
					for _, old := range p.gone {
						if slices.Contains(a.listed(), old) {
							p.want = append(p.want, old)
						}
					}
				}
				a.holds(p.want...)
			}
		})
	}
}

func TestAnEntryCopiedWithItsMarkerIsAnother(t *testing.T) {
	t.Parallel()
	w := newTree(t)
	rule := w.remember(pnpm)
	w.add("<!-- lore:" + rule.ID + " -->\n* " + ci)
	w.sync()
	w.knows(pnpm, ci)

	w.retire(rule.ID)
	w.sync()
	w.sync()
	w.holds(ci)
	w.knows(ci)
}
