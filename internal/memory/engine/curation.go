package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/store"
)

// maxProposals is how many may wait for review. A queue that nobody reads stops growing.
const maxProposals = 25

// A curation is one transaction of the curator's on a run.
type curation struct {
	tx       *store.Tx
	lore     Actor
	stretch  store.Stretch
	settings config.Curator
	changed  bool // what packs show
}

// curation runs do in the transaction that moves the run's checkpoint to a seq.
func (e *Engine) curation(ctx context.Context, work store.Work, project memory.Project, s store.Stretch, to int64, settings config.Curator, do func(context.Context, *curation) error) error {
	return e.write(ctx, loreIn(project), func(ctx context.Context, tx *store.Tx, a Actor) error {
		if moved, err := tx.Pass(ctx, work, s.RunID, s.From, to); !moved {
			return err
		}
		c := &curation{tx: tx, lore: a, stretch: s, settings: settings}
		if err := do(ctx, c); err != nil || !c.changed {
			return err
		}
		e.nudge()
		_, err := notice(ctx, tx, a, memory.Fact{}, "the curator changed memory")
		return err
	})
}

func loreIn(project memory.Project) Actor {
	return Actor{Place: Place{Project: project}, Agent: Lore, Admin: true}
}

// recurrences is in how many sessions a kind of finding has to be seen, or else how many
// times in all, and the reason that its fact then gives.
var recurrences = map[curate.FindingKind]struct {
	sessions, times int
	reason          string
}{
	curate.Gotcha:     {1, 1, "a command failed, and then worked"},
	curate.Conclusion: {1, 1, "proposed from the agent's own conclusion"},
	curate.Correction: {2, math.MaxInt, memory.FromCorrections},
	curate.Habit:      {3, 5, "a series of commands that recurs"},
}

// open reports whether the whole project may learn from events.
func open(cited []memory.Event) bool {
	return !slices.ContainsFunc(cited, func(e memory.Event) bool { return e.Trust != memory.Normal || len(e.Scopes) > 0 })
}

// take counts a finding, and makes it a fact the first time that it has been seen enough.
// After that it only confirms: what a person then did with the fact stands.
func (c *curation) take(ctx context.Context, f curate.Finding, key string, cited []memory.Event) error {
	last, needs := cited[len(cited)-1], recurrences[f.Kind]
	if !open(cited) {
		return nil
	}
	d := newDraft(f.Statement).from(last, needs.reason)
	d.Claim, d.Key = memory.Claim{}, key
	d.Gist, d.Agent, d.Confidence = d.Key, Lore, inferred
	seen, err := c.tx.Sight(ctx, d.Key, c.stretch.RootID, last)
	switch {
	case err != nil || seen.Sessions < needs.sessions && len(seen.EventIDs) < needs.times:
		return err
	case seen.Promoted:
		live, err := c.tx.Incumbent(ctx, d.Fact)
		if errors.Is(err, memory.ErrNotFound) {
			return nil
		}
		c.changed = true
		return errors.Join(err, c.tx.AddSource(ctx, live, last.ID, last.Seq))
	}
	fact, err := c.learn(ctx, d, f.Kind != curate.Conclusion)
	if err != nil || fact.ID == "" {
		return err
	}
	return c.tx.Promote(ctx, d.Key, fact, append(seen.EventIDs, idsOf(cited)...))
}

func idsOf(events []memory.Event) (ids []string) {
	for _, e := range events {
		ids = append(ids, e.ID)
	}
	return ids
}

// learn stores what the curator found: live if it may be and there is room, and otherwise
// as a proposal. It returns no fact if that was erased or rejected before, or is known.
func (c *curation) learn(ctx context.Context, d draft, live bool) (fact memory.Fact, err error) {
	if buried, err := c.tx.Buried(ctx, d.ProjectID, memory.GistTombstone(d.Gist), 0); buried || err != nil {
		return fact, err
	}
	d = d.in(c.stretch.Dir)
	peers, err := peersOf(ctx, c.tx, d)
	if err != nil {
		return fact, err
	}
	own := slices.DeleteFunc(slices.Clone(peers), func(f memory.Fact) bool { return f.Agent != Lore })
	if live && len(own) < c.settings.MaxEntries {
		c.changed = true
		fact, _, err = settle(ctx, c.tx, d)
		return fact, err
	}
	// An agent that repeats what it was told has found nothing.
	echoes := func(f memory.Fact) bool {
		return curate.Restates(d.Content, f.Content) || len(f.Content) > 16 && strings.Contains(strings.ToLower(d.Content), strings.ToLower(strings.TrimRight(f.Content, ".")))
	}
	waiting, err := c.tx.Facts(ctx, memory.Reader{Project: d.ProjectID, Agent: Lore}, store.FactFilter{Review: memory.Pending}, maxProposals)
	if err != nil || len(waiting) == maxProposals || slices.ContainsFunc(slices.Concat(peers, waiting), echoes) {
		return fact, err
	}
	// In quarantine it reaches no prompt, search or file until it is approved.
	d.Agent, d.Trust, d.Review, d.Confidence = Lore, memory.Quarantine, memory.Pending, proposed
	fact, _, err = assert(ctx, c.tx, d)
	return fact, err
}
