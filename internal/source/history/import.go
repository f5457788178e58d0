package history

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
)

// A Tally counts what an import added, or in a dry run would.
type Tally struct {
	Conversations int `json:"conversations"` // that gained a message
	Messages      int `json:"messages"`      // with tool calls and results
	Distillations int `json:"distillations"`
	Knowledge     int `json:"knowledge"` // entries taken as they are
	// Unchanged counts the conversations with nothing new, and Skipped the records that
	// were broken or too large.
	Unchanged int `json:"unchanged"`
	Skipped   int `json:"skipped"`
}

// Add returns the sum of two tallies.
func (t Tally) Add(u Tally) Tally {
	return Tally{
		t.Conversations + u.Conversations, t.Messages + u.Messages, t.Distillations + u.Distillations,
		t.Knowledge + u.Knowledge, t.Unchanged + u.Unchanged, t.Skipped + u.Skipped,
	}
}

// An Importer brings conversations into a memory.
type Importer struct {
	Engine *engine.Engine
	DryRun bool
	// Progress, if not nil, is told of the bytes that have been dealt with.
	Progress func(bytes int)

	places map[[2]string]engine.Place
	stamps map[string]map[memory.Hash]string // by project
}

// Import imports conversations in order, and returns a tally for each source. It goes
// on past one that cannot be read, and the error names them all.
func (im *Importer) Import(ctx context.Context, found []Placed) (map[string]Tally, error) {
	tallies := map[string]Tally{}
	var errs []error
	for _, c := range found {
		left := c.Size
		progress := func(bytes int) {
			if bytes = int(min(int64(bytes), left)); im.Progress != nil {
				im.Progress(bytes)
			}
			left -= int64(bytes)
		}
		tally, err := im.one(ctx, c, progress)
		progress(int(left))
		tallies[c.Source], errs = tallies[c.Source].Add(tally), append(errs, err)
		if ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) {
			break
		}
	}
	return tallies, errors.Join(errs...)
}

func (im *Importer) one(ctx context.Context, c Placed, progress func(int)) (tally Tally, err error) {
	stamps, err := im.stampsOf(ctx, c.Place)
	if err != nil {
		return tally, err
	}
	switch {
	case stamps[c.name()] == c.Stamp:
	case c.holds == knowledge:
		return im.knowledge(ctx, c, progress)
	default:
		tally, err = im.conversation(ctx, c, progress)
	}
	if err == nil && c.holds == turns && tally.Messages == 0 {
		tally.Unchanged++
	}
	return tally, err
}

// name is what the conversation's stamp is kept under.
func (c Conversation) name() memory.Hash { return memory.HashOf(c.Path, c.Session, c.Thread, c.Dir) }

func (im *Importer) stampsOf(ctx context.Context, p engine.Place) (stamps map[memory.Hash]string, err error) {
	if im.stamps == nil {
		im.stamps = map[string]map[memory.Hash]string{}
	}
	if im.stamps[p.Project.ID] == nil {
		im.stamps[p.Project.ID], err = im.Engine.Store.Stamps(ctx, p.As(engine.Owner).Reader())
	}
	return im.stamps[p.Project.ID], err
}

func (im *Importer) conversation(ctx context.Context, c Placed, progress func(int)) (tally Tally, err error) {
	imp, err := im.Engine.BeginImport(ctx, c.Place.As(c.Agent()), engine.Past{
		Run: memory.Run{Session: c.Session, Thread: c.Thread, CreatedAt: c.Began}, Distilled: c.holds == distillations, DryRun: im.DryRun,
	})
	if err != nil {
		return tally, err
	}
	reading, err := c.Read(ctx, func(e memory.Event) error { return imp.Add(ctx, e) }, progress)
	if err == nil {
		err = imp.Finish(ctx, reading.Choices, c.name(), c.Stamp)
	}
	if tally.Skipped = reading.Skipped; c.holds == distillations {
		tally.Distillations = imp.Added
	} else {
		tally.Messages, tally.Conversations = imp.Added, min(imp.Added, 1)
	}
	return tally, err
}

func (im *Importer) knowledge(ctx context.Context, c Placed, progress func(int)) (tally Tally, err error) {
	if settings, _ := im.Engine.Settings.For(c.Place.Dir); !settings.Knowledge.Enabled {
		return tally, nil
	}
	actor := c.Place.As(c.Agent())
	reading, err := c.Read(ctx, func(e memory.Event) error {
		var fact engine.PastFact
		if err := json.Unmarshal(e.Payload, &fact); err != nil {
			return err
		}
		added, err := im.Engine.ImportFact(ctx, actor, fact, im.DryRun)
		if errors.Is(err, engine.ErrUnfit) {
			tally.Skipped, err = tally.Skipped+1, nil
		} else if added {
			tally.Knowledge++
		}
		return err
	}, progress)
	if tally.Skipped += reading.Skipped; err != nil || im.DryRun {
		return tally, err
	}
	return tally, im.Engine.Stamp(ctx, actor, c.name(), c.Stamp)
}

// mentioned is the stamp of a project whose person has been told of their history.
var mentioned = memory.HashOf("mentioned")

// Mentioned reports whether the project's person knows of importing: they were told,
// or have imported something.
func (im *Importer) Mentioned(ctx context.Context, p engine.Place) (bool, error) {
	stamps, err := im.stampsOf(ctx, p)
	return len(stamps) > 0, err
}

// Mention returns those of a project's conversations that Lore has not seen. If there
// are any, the person counts as told of them.
func (im *Importer) Mention(ctx context.Context, p engine.Place, found []Placed) (unseen []Placed, err error) {
	if settings, _ := im.Engine.Settings.For(p.Dir); settings.Mode == config.Off {
		return nil, nil
	}
	unseen = slices.DeleteFunc(found, func(c Placed) bool {
		if c.Thread != "" || c.holds != turns || err != nil {
			return true
		}
		var runs []memory.Run
		runs, err = im.Engine.Store.SessionRuns(ctx, p.As(c.Agent()).Reader(), c.Session)
		return len(runs) > 0
	})
	if len(unseen) == 0 || err != nil {
		return nil, err
	}
	return unseen, im.Engine.Stamp(ctx, p.As(engine.Owner), mentioned, "yes")
}
