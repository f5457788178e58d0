package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/servertest"
)

func TestCatchingUpWaitsForTheNodeThatHasTheLease(t *testing.T) {
	ctx, f := t.Context(), start(t, config.Env{DatabaseURL: servertest.Database(t)})
	other, project := f.open(), f.owner.Project.ID
	holding := func(work func(context.Context) error) {
		ran, err := other.Store.Lease(ctx, string(store.Indexing)+" "+project, work)
		if f.must(err); !ran {
			t.Fatal("the lease is taken")
		}
	}
	indexed := make(chan error, 1)

	f.say("a", "The first walrus.")
	holding(func(ctx context.Context) error {
		brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		if err := f.Index(brief); !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("it did not wait: %v", err)
		}
		go func() { indexed <- f.Index(ctx) }()
		batch, err := other.Store.NextBatch(ctx, f.owner.Browser(), store.Indexing, 10, 1<<20)
		f.must(err)
		f.must(other.Store.Write(ctx, project, func(ctx context.Context, tx *store.Tx) error {
			_, err := tx.Advance(ctx, store.Indexing, batch)
			return err
		}))
		return <-indexed // the holder's progress is enough
	})

	f.say("a", "The second walrus.")
	holding(func(context.Context) error {
		go func() { indexed <- f.Index(ctx) }()
		return nil
	})
	f.must(<-indexed)
	if behind, err := f.Store.Behind(ctx, store.Indexing); err != nil || len(behind) > 0 {
		t.Errorf("it did not take over: %v, %v", behind, err)
	}
}
