package lorefile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
)

// A stamp changes whenever a file does. It is zero for a missing one.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

func (s stamp) time() time.Time { return time.Unix(0, s.modified) }

// A sighting is enough of a worktree to tell cheaply that it needs no sync.
type sighting struct {
	project   string
	file, log stamp
	logPath   string
	enabled   bool
	busy      bool // git was at work, so nothing was written
}

func sight(dir, log string, enabled bool) sighting {
	return sighting{file: stampOf(filepath.Join(dir, Name)), log: stampOf(log), logPath: log, enabled: enabled}
}

func (s *Syncer) lastSeen(dir string) (seen sighting, ok bool) {
	found, _ := s.seen.Load(dir)
	seen, ok = found.(sighting)
	return seen, ok
}

func (s *Syncer) enabled(dir string) bool {
	settings, _ := s.engine.Settings.For(dir)
	return allowed(settings, reading) != none
}

// Stale reports whether a worktree's file has changed since this Syncer read it. As
// a rule that costs one system call.
func (s *Syncer) Stale(p engine.Place) bool {
	if p.Dir == "" {
		return false
	}
	seen, ok := s.lastSeen(p.Dir)
	if ok && !seen.enabled {
		return s.enabled(p.Dir)
	}
	return !ok || seen.project != p.Project.ID || seen.file != stampOf(filepath.Join(p.Dir, Name))
}

// SyncProject syncs every worktree of a project that holds one of its facts.
func (s *Syncer) SyncProject(ctx context.Context, p engine.Place) error {
	dirs, err := s.engine.Store.FileDirs(ctx, p.As(engine.Owner).Reader())
	for _, p.Dir = range dirs {
		err = errors.Join(err, s.syncIfSame(ctx, p, writing))
	}
	return err
}

// syncIfSame leaves a folder alone that holds another repository by now.
func (s *Syncer) syncIfSame(ctx context.Context, p engine.Place, wanted access) error {
	here, err := s.engine.PlaceOfDir(ctx, p.Dir, "")
	if err == nil && (here.Project.ID == p.Project.ID || here.Project.Remote == "") {
		_, err = s.sync(ctx, p, wanted)
	} else if seen, _ := s.lastSeen(p.Dir); err == nil && seen.project == p.Project.ID {
		s.seen.Delete(p.Dir)
	}
	return err
}

// SyncChanged syncs the projects whose facts have changed since its last call, and
// reads the worktrees whose file or HEAD has: callers of the API have none of their
// own to look at. The first call only takes note, so that starting Lore writes to no
// repository.
func (s *Syncer) SyncChanged(ctx context.Context) error {
	_, started := s.changes.LoadOrStore("", int64(0))
	projects, err := s.engine.Store.Projects(ctx)
	for _, p := range projects {
		if before, _ := s.changes.Load(p.ID); started && before != p.Changes {
			failure := s.SyncProject(ctx, engine.Place{Project: p})
			if err = errors.Join(err, failure); ctx.Err() != nil || errors.Is(failure, store.ErrUnavailable) {
				continue // the next call tries again
			}
		}
		s.changes.Store(p.ID, p.Changes)
	}
	if !started {
		return err
	}
	return errors.Join(err, s.poll(ctx, projects))
}

// poll reads the worktrees that have changed, among the main ones and those synced before.
func (s *Syncer) poll(ctx context.Context, projects []memory.Project) (err error) {
	for _, p := range projects {
		if _, known := s.mains.LoadOrStore(p.ID+p.Path, true); !known && p.Path != "" {
			s.seen.LoadOrStore(p.Path, sighting{project: p.ID})
		}
	}
	s.seen.Range(func(key, value any) bool {
		dir, seen := key.(string), value.(sighting) //nolint:errcheck,forcetypeassert // it holds nothing else
		i := slices.IndexFunc(projects, func(p memory.Project) bool { return p.ID == seen.project })
		now := sight(dir, seen.logPath, s.enabled(dir))
		if now.project = seen.project; i >= 0 && now != seen {
			wanted := reading
			if seen.busy {
				wanted = writing
			}
			err = errors.Join(err, s.syncIfSame(ctx, engine.Place{Project: projects[i], Dir: dir}, wanted))
		}
		return ctx.Err() == nil
	})
	return err
}
