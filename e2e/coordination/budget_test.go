package coordination

import (
	"strings"
	"sync"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/lore/lore/client"
)

var o200k = sync.OnceValue(codec.NewO200kBase)

// fits checks a pack against the tokenizer's own count.
func fits(t *testing.T, p client.Pack, budget int) {
	t.Helper()
	if count := must(o200k().Count(p.Text))(t); count > budget || count != p.Tokens {
		t.Errorf("with a budget of %d, the pack has %d tokens and says %d:\n%s", budget, count, p.Tokens, p.Text)
	}
}

func TestEveryBudgetFitsAndHoldsTheWriteAtMinSeq(t *testing.T) {
	on(t, databases, func(t *testing.T, w *world) {
		coder := w.agent(t, "coder")
		must(w.admin.SetPolicy(t.Context(), client.Policy{
			Conflict: client.ConflictPolicy{Rules: []client.ConflictRule{{Entity: "deploy", Policy: "manual"}}},
			Access:   []client.AccessRule{{Agent: "*", Read: []string{"*"}, Write: []string{"*"}}},
		}))(t)
		run := must(coder.CreateRun(t.Context(), ""))(t).RunID
		cases := []struct {
			name          string
			before, after any
			write         client.Write
			want, stale   string
			clipped       bool
		}{
			{name: "a statement", write: client.Write{Payload: client.Text("Herons nest by the weir.")}, want: "Herons nest"},
			{name: "a keyed fact", write: client.Write{Payload: client.Fact("heron", "colour", "grey")}, want: "heron colour: grey"},
			{name: "a run's state", write: client.Write{RunID: run, Payload: client.RunState("heron", "count", 7)}, want: "heron/count = 7"},
			{name: "superseded", write: client.Write{Payload: client.Fact("otter", "home", "bank")}, after: client.Fact("otter", "home", "holt"), want: "holt", stale: "bank"},
			{name: "disputed", before: client.Fact("deploy", "day", "monday"), write: client.Write{Payload: client.Fact("deploy", "day", "friday")}, want: "disputed) deploy day: monday", stale: "friday"},
			{name: "in a scope not asked for", write: client.Write{Payload: client.Text("Voles dig at dusk."), Scopes: []string{"river"}}, want: "Voles dig"},
			{name: "costly in tokens", write: client.Write{Payload: client.Text("Newts " + strings.Repeat("🦎蠑螈 ", 3000))}, want: "Newts", clipped: true},
			{name: "a megabyte", write: client.Write{Payload: client.Text("Eels migrate " + strings.Repeat("far away ", 116_000))}, want: "Eels migrate", clipped: true},
		}
		seqs := make([]int64, len(cases))
		check := func(i int, budgets ...int) {
			for _, budget := range budgets {
				c := cases[i]
				p := must(coder.Pack(t.Context(), client.PackRequest{Query: "billing queue", MinSeq: &seqs[i], Scopes: []string{"sea"}, TokenBudget: budget}))(t)
				fits(t, p, budget)
				if !strings.Contains(p.Text, c.want) || c.stale != "" && strings.Contains(p.Text, c.stale) || p.CoveredSeq < seqs[i] || c.clipped && !p.Truncated {
					t.Errorf("%s, with a budget of %d: covered_seq %d for %d, truncated %v:\n%s", c.name, budget, p.CoveredSeq, seqs[i], p.Truncated, p.Text)
				}
			}
		}
		fill(t, coder, 60)
		for i, c := range cases {
			if c.before != nil {
				write(t, coder, c.before)
			}
			if seqs[i] = must(coder.Write(t.Context(), c.write))(t).Seq; c.after != nil {
				write(t, coder, c.after)
			}
			check(i, 64, 100) // at once, when it may not be extracted
		}
		fill(t, coder, 90) // so that none of them is among the latest
		extracted(t, coder)
		for i := range cases {
			check(i, 64, 65, 71, 100, 257, 4000)
		}
		for budget := 64; budget < 400; budget += 3 {
			check(0, budget)
		}
		refused(t, "a budget of 63", failure(coder.Pack(t.Context(), client.PackRequest{TokenBudget: 63})), client.ErrInvalid)
		refused(t, "a min_seq past the log", failure(coder.Pack(t.Context(), client.PackRequest{MinSeq: new(coder.Seq() + 1)})), client.ErrInvalid)
	})
}
