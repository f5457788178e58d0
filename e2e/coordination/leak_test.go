package coordination

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/standin"
)

var seeds = flag.Int("seeds", 1, "the random histories to search for leaks, on each deployment")

// A trial is one random history, played on Lore and on the model.
type trial struct {
	*world
	model
	*rand.Rand
	t   *testing.T
	ctx context.Context

	readers   map[string]*reader
	routes    map[string][]parameter
	commonRun string
	history   []string
	hidden    int // how often a secret was asked for by a reader who may not see it
}

// A reader's every answer goes on its tape.
type reader struct {
	*client.Client
	name, key    string
	tape         *tape
	conversation *standin.Conversation // it lasts through all changes
}

func TestNoReaderSeesWhatTheRulesHide(t *testing.T) {
	t.Parallel()
	for i, d := range lanes {
		for n := range *seeds {
			seed := uint64(n*len(lanes) + i)
			t.Run(fmt.Sprintf("%s/seed=%d", d.name, seed), func(t *testing.T) {
				t.Parallel()
				tr := newTrial(t, d.start(t), seed)
				defer func() {
					if t.Failed() {
						t.Log("the history:\n" + strings.Join(tr.history, "\n"))
					}
				}()
				const stepsEach = 24
				rounds := 4
				if d.postgres { // it is slower, and has two deployments
					rounds = 2
				}
				for range rounds {
					tr.dispute()
					for range stepsEach {
						pick(tr, steps)(tr)
						tr.inspect()
					}
					tr.sweep()
				}
				if tr.hidden < 10 {
					t.Errorf("only %d hidden secrets were asked for", tr.hidden)
				}
			})
		}
	}
}

func newTrial(t *testing.T, w *world, seed uint64) *trial {
	tr := &trial{
		world: w, Rand: rand.New(rand.NewPCG(seed, 0)), t: t, ctx: t.Context(), readers: map[string]*reader{},
		model: model{quarantined: map[string]bool{"cy": true}, facts: map[factKey]*keyedFact{}, states: map[string]*secret{}},
	}
	keys := map[string]string{admin: w.adminKey(t, "shop"), stranger: w.adminKey(t, "other")}
	for _, agent := range agents {
		keys[agent] = w.key(t, agent, !tr.quarantined[agent])
	}
	for name, key := range keys {
		r := &reader{name: name, key: key, tape: &tape{next: w}, conversation: w.conversation(standin.Anthropic, key, name)}
		r.Client, tr.readers[name] = clientOver(r.tape, key), r
	}
	tr.routes, tr.commonRun = getRoutes(t, w, keys[admin]), must(w.admin.CreateRun(tr.ctx, ""))(t).RunID
	return tr
}

// inspect looks through all that each reader has been told since the last time.
func (tr *trial) inspect() {
	for _, r := range tr.readers {
		for request, answer := range r.tape.take() {
			forPrompts := strings.HasPrefix(request, "POST /v1/pack") || strings.HasPrefix(request, "GET /v1/recall") || request == "POST /mcp"
			tr.search(r, request, answer.String(), use(forPrompts))
		}
	}
	if tr.t.Failed() {
		tr.t.FailNow()
	}
}

func (tr *trial) search(r *reader, where, text string, u use) {
	seen := map[string]bool{}
	for _, found := range anyMarker.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(found[1])
		if s := tr.secrets[n]; !seen[found[1]] && !tr.shows(r.name, s, u) {
			tr.t.Errorf("%s was shown %+v by %s:\n%.2000s", r.name, *s, where, text)
		}
		seen[found[1]] = true
	}
}

// prompt sends a message, and searches what reached the provider.
func (tr *trial) prompt(r *reader, c *standin.Conversation, text string) {
	tr.search(r, "the gateway", strings.ToLower(string(tr.nodes[0].Ask(c, text).Body)), prompting)
	for _, node := range tr.nodes {
		<-node.Engine.Settled() // so that it is recorded in the tier of this moment
	}
}
