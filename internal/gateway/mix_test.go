package gateway_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lore/lore/internal/loretest"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/standin"
)

func TestAnyMixOfFeaturesKeepsThePromptGrowing(t *testing.T) {
	t.Parallel()
	for _, d := range dialects {
		for seed := range uint64(1) {
			t.Run(fmt.Sprint(d.name, seed), func(t *testing.T) {
				rnd := rand.New(rand.NewPCG(seed, 7))
				l := loretest.Start(t, loretest.Options{Settings: windowOf(24_000), Provider: standin.Options{Window: 24_000}})
				c := d.worker(l)
				c.Extra = map[string]any{}
				var ops []string
				var marks []int
				c.User("Start.")
				for i := range 50 {
					call := standin.Call{Name: "bash", Arguments: fmt.Sprintf(`{"command":"c %d"}`, i)}
					final := standin.Reply{Thinking: fmt.Sprint("t", i), Text: fmt.Sprint("said ", i)}
					var script []standin.Reply
					k := rnd.IntN(7)
					switch k {
					case 1, 2:
						final.Calls = []standin.Call{call}
					case 3:
						script = append(script, recalls("zzz"))
					case 4:
						script = append(script, recalls("zzz"))
						final.Calls = []standin.Call{call}
					case 5:
						final.Calls = append(recalls("zzz").Calls, call)
					}
					l.Provider.SetScript(standin.Sequence(append(script, final)...))
					refused, before := len(l.Provider.Rejections()), l.Provider.Last()
					n := len(l.Provider.Requests())
					cuts := 0
					if tt := totals(t, l, ""); len(tt) > 0 {
						cuts = tt[0].Cuts
					}
					a, err := c.Send(t.Context())
					last := ""
					if len(ops) > 0 {
						last = ops[len(ops)-1]
					}
					ops = append(ops, fmt.Sprint("r", k))
					if err != nil {
						t.Fatalf("%v: %v", ops, err)
					}
					if r := l.Provider.Rejections(); len(r) > refused {
						t.Fatalf("%v: %v", ops, r)
					}
					if totals(t, l, "")[0].Cuts > cuts {
						ops = append(ops, "CUT")
					} else if before != nil && last != "rewind" && last != "erase" && !l.Provider.Requests()[n].Extends(before) {
						t.Fatalf("%v: no extension", ops)
					}
					for _, call := range a.Calls {
						c.Result(call.ID, output(i, 2000))
					}
					if len(a.Calls) == 0 {
						marks = append(marks, c.Len())
					}
					if len(a.Calls) == 0 || rnd.IntN(5) == 0 {
						c.User(fmt.Sprint("Next ", i))
						ops = append(ops, "u")
					}
					switch rnd.IntN(10) {
					case 0:
						l.Restart()
						ops = append(ops, "restart")
					case 1, 2:
						l.Remember(fmt.Sprintf("Always use tool%d.", i))
						ops = append(ops, "fact")
					case 3:
						l.Erase(func(ctx context.Context, e *store.Erasure) error { return e.AllFacts(ctx) })
						ops = append(ops, "erase")
					case 4:
						if len(marks) > 1 {
							marks = marks[:len(marks)-1]
							c.Rewind(c.Len() - marks[len(marks)-1])
							c.User(fmt.Sprint("Instead ", i))
							ops = append(ops, "rewind")
						}
					}
				}
				seen := map[string]bool{}
				for _, line := range l.Log() {
					if seen[line] {
						t.Errorf("twice: %.60s", strings.TrimSpace(line))
					}
					seen[line] = true
				}
			})
		}
	}
}
