package team

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

const (
	interval = time.Second
	// longestPause is that between attempts at a relay that keeps failing.
	longestPause = 15 * time.Second
)

// Follow keeps every team in sync until ctx ends, also those that are joined meanwhile.
// What fails goes to the engine's health.
func (t *Teams) Follow(ctx context.Context) {
	var running sync.WaitGroup
	var followed sync.Map // each on its own, so that one slow relay holds up no other
	defer running.Wait()
	for ; ctx.Err() == nil; wait(ctx, interval) {
		for _, name := range t.keyFiles("") {
			project, _, _ := strings.Cut(name, ".")
			if _, busy := followed.LoadOrStore(project, true); !busy {
				running.Go(func() {
					defer followed.Delete(project)
					t.follow(ctx, project)
				})
			}
		}
	}
}

// follow returns once the project has no keys here.
func (t *Teams) follow(ctx context.Context, id string) {
	for pause := interval; ctx.Err() == nil && len(t.keyFiles(id)) > 0; wait(ctx, pause) {
		project, err := t.engine.Store.Project(ctx, id)
		if err == nil {
			err = t.poll(ctx, engine.Place{Project: project}.As(engine.Owner))
		}
		if errors.Is(err, ErrNoTeam) || errors.Is(err, memory.ErrNotFound) {
			err = nil
		}
		if pause = min(2*pause, longestPause); err == nil {
			pause = interval
		}
		t.engine.Health.Report(healthSubject(id), err)
	}
	t.engine.Health.Report(healthSubject(id), nil)
}

func healthSubject(project string) string {
	return "team sync of project " + project[:min(len(project), 8)]
}

// poll asks the relay for news without holding the lock, so that a relay that hangs holds
// up no command. It syncs only once the relay has answered, and if there is cause.
func (t *Teams) poll(ctx context.Context, a engine.Actor) error {
	var (
		log  access
		read int64
		idle bool
	)
	err := t.With(ctx, a, func(s *Session) error {
		log, read, idle = s.keys.access, s.Head.Position, s.idle()
		return nil
	})
	if err != nil {
		return err
	}
	page, err := log.Relay.client().Relayed(ctx, log.Team, client.RelayQuery{After: read})
	if err != nil {
		return fmt.Errorf("%s: %w", a.Project.Name, log.Relay.explain(err))
	} else if idle && page.Length == read {
		return nil
	}
	return t.With(ctx, a, func(s *Session) error { return s.tend(ctx) })
}

// idle reports whether Sync has nothing to send or to complain of.
func (s *Session) idle() bool {
	return s.me() != nil && len(s.Outbox) == 0 && s.newcomer() == nil
}

func (s *Session) tend(ctx context.Context) error {
	err := s.Sync(ctx)
	for _, news := range s.Report.News {
		slog.Info("team", "project", s.actor.Project.Name, "news", news)
	}
	if n := s.tail.Position - s.Head.Position; err == nil && n > 0 {
		err = fmt.Errorf("the log ends with %d records that no member wrote there; they are ignored", n)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.actor.Project.Name, err)
	}
	return nil
}

func wait(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
