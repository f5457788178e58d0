package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// A chore brings one kind of work up to a project's LastSeq.
type chore func(context.Context, memory.Project) error

// eachBehind does some work for each project that has it left to do, or only for the
// given one. Where another node is at it, it waits until that has come as far, or
// has let go, and goes on with the other projects meanwhile.
func (e *Engine) eachBehind(ctx context.Context, work store.Work, only string, do chore) error {
	awaited, err := e.round(ctx, work, only, do)
	for pause := 2 * time.Millisecond; err == nil && len(awaited) > 0; pause = min(2*pause, 32*time.Millisecond) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
		awaited = slices.DeleteFunc(awaited, func(p memory.Project) bool {
			reached, _ := e.Store.Reached(ctx, work, p.ID, p.LastSeq) // the round meets the same failure
			return reached
		})
		if len(awaited) > 0 {
			_, err = e.round(ctx, work, only, do)
		}
	}
	return err
}

// round returns the projects that other nodes are working on. One round of a kind
// runs at a time.
func (e *Engine) round(ctx context.Context, work store.Work, only string, do chore) (taken []memory.Project, err error) {
	select {
	case e.working[work] <- struct{}{}:
		defer func() { <-e.working[work] }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	projects, err := e.Store.Behind(ctx, work)
	for _, project := range projects {
		if only != "" && project.ID != only {
			continue
		}
		if ran, failure := e.attend(ctx, work, project, do); failure != nil {
			err = fmt.Errorf("project %s: %w", project.Name, failure)
		} else if !ran {
			taken = append(taken, project)
		}
		if ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) {
			break
		}
	}
	return taken, err
}

// attend takes a lease only to save effort: the checkpoints keep work from being stored
// twice. Processes that share a file are few, and do without.
func (e *Engine) attend(ctx context.Context, work store.Work, project memory.Project, do chore) (ran bool, err error) {
	if !e.Store.OnPostgres() {
		return true, do(ctx, project)
	}
	return e.Store.Lease(ctx, string(work)+" "+project.ID, func(ctx context.Context) error { return do(ctx, project) })
}
