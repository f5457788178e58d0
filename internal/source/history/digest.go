package history

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

// Marks are where the logs of some projects stand, by their ids.
type Marks map[string]int64

// Mark notes where the logs of the conversations' projects stand before an import.
func (im *Importer) Mark(ctx context.Context, found []Placed) (Marks, error) {
	marks := Marks{}
	for _, c := range found {
		marks[c.Place.Project.ID] = 0
	}
	return marks, im.eachProject(ctx, marks, func(p memory.Project) error {
		marks[p.ID] = p.LastSeq
		return nil
	})
}

func (im *Importer) eachProject(ctx context.Context, marks Marks, do func(memory.Project) error) error {
	projects, err := im.Engine.Store.Projects(ctx)
	for _, p := range projects {
		if _, marked := marks[p.ID]; marked {
			err = errors.Join(err, do(p))
		}
	}
	return err
}

// Hurry has what is imported go to disk once, when settle is called, and not with each
// batch. Nothing else in the process may write meanwhile.
func (im *Importer) Hurry(ctx context.Context) (settle func() error, err error) {
	if im.DryRun {
		return func() error { return nil }, nil
	}
	return im.Engine.Store.Hurry(ctx)
}

// KeepUp indexes, extracts and distils on other cores while conversations are read, until
// stop is called. Digest does what is left, and meets any failure again; it goes before stop,
// which drops the work in hand.
func (im *Importer) KeepUp(ctx context.Context) (stop func()) {
	const gather = 200 * time.Millisecond // so that short conversations share a batch
	if im.DryRun {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	for _, step := range []func(context.Context) error{im.Engine.Index, im.Engine.Extract, im.Engine.Distill} {
		work.Go(func() {
			for tick := time.Tick(gather); ; {
				select {
				case <-tick:
					_ = step(ctx)
				case <-ctx.Done():
					return
				}
			}
		})
	}
	return func() { cancel(); work.Wait() }
}

// A Yield counts what was learned from an import.
type Yield struct {
	Facts     int `json:"facts"`
	Proposals int `json:"proposals"` // that wait for review
}

// Digest makes what was imported since the marks searchable, distils it and learns
// from it.
func (im *Importer) Digest(ctx context.Context, since Marks) (y Yield, err error) {
	var work errgroup.Group
	learn := func(ctx context.Context) error { return cmp.Or(im.Engine.Extract(ctx), im.Engine.Curate(ctx, true)) }
	for _, step := range []func(context.Context) error{learn, im.Engine.Index, im.Engine.Distill} {
		work.Go(func() error { return step(ctx) })
	}
	if err := work.Wait(); err != nil {
		return y, err
	}
	err = im.eachProject(ctx, since, func(p memory.Project) error {
		reader := engine.Place{Project: p}.As(engine.Owner).Reader()
		facts, err := im.Engine.Store.Learned(ctx, reader, since[p.ID], memory.Normal)
		if err != nil {
			return err
		}
		proposals, err := im.Engine.Store.Learned(ctx, reader, since[p.ID], memory.Quarantine)
		y = Yield{y.Facts + facts, y.Proposals + proposals}
		return err
	})
	return y, err
}

// Indexed returns how many of the events since the marks can be searched, and how many
// there are.
func (im *Importer) Indexed(ctx context.Context, since Marks) (done, all int64, err error) {
	err = im.eachProject(ctx, since, func(p memory.Project) error {
		done, all = done+max(0, p.IndexedSeq-since[p.ID]), all+p.LastSeq-since[p.ID]
		return nil
	})
	return done, all, err
}
