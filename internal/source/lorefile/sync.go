package lorefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
)

// A Syncer keeps worktrees' files and the memory in step. It is safe for
// concurrent use. Its failures also go to the engine's health.
type Syncer struct {
	engine *engine.Engine

	syncing sync.Mutex
	seen    sync.Map // a worktree's stamp as of its last sync, by folder
	changes sync.Map // a project's count of changes as of its last sync, by id
}

// NewSyncer returns a Syncer for a memory.
func NewSyncer(e *engine.Engine) *Syncer { return &Syncer{engine: e} }

// Check returns what keeps a worktree's file from being read, if it has one.
func Check(dir string) error {
	if dir == "" {
		return nil
	}
	if _, err := Read(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// A stamp changes whenever a file does. It is zero for a missing one.
type stamp struct{ size, modified int64 }

func stampOf(dir string) stamp {
	info, err := os.Lstat(filepath.Join(dir, Name))
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

func (s *Syncer) settings(p engine.Place) (read, write bool) {
	if p.Dir == "" {
		return false, false
	}
	settings, _ := s.engine.Settings.For(p.Dir)
	read = settings.LoreFile.Enabled && settings.Knowledge.Enabled && settings.Mode != config.Off
	return read, read && settings.Mode == config.Full
}

// Stale reports whether a worktree's file has changed since this Syncer read it.
func (s *Syncer) Stale(p engine.Place) bool {
	if p.Dir == "" {
		return false
	}
	seen, _ := s.seen.LoadOrStore(p.Dir, stamp{})
	if seen == stampOf(p.Dir) {
		return false
	}
	read, _ := s.settings(p)
	return read
}

// Sync merges a worktree's file with the memory, in both directions.
func (s *Syncer) Sync(ctx context.Context, p engine.Place) (err error) {
	read, write := s.settings(p)
	if info, err := os.Stat(p.Dir); !read || err != nil || !info.IsDir() {
		return nil //nolint:nilerr // a worktree that is gone has nothing to sync
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	for range 3 {
		if err = s.sync(ctx, p.As(engine.Owner), write); !errors.Is(err, ErrChanged) {
			break
		}
	}
	s.engine.Health.Report("syncing "+filepath.Join(p.Dir, Name), err)
	return err
}

func (s *Syncer) sync(ctx context.Context, a engine.Actor, write bool) error {
	before := stampOf(a.Dir)
	file, err := Read(a.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		file = &File{}
	} else if err != nil {
		s.seen.Store(a.Dir, before) // no use in trying again until it changes
		return err
	}
	var entries []engine.FileEntry
	for _, e := range file.Entries() {
		entries = append(entries, engine.FileEntry(e))
	}
	changes, err := s.engine.MergeFile(ctx, a, entries)
	if err != nil {
		return fmt.Errorf("merge %s: %w", Name, err)
	}
	if s.seen.Store(a.Dir, before); !write || len(changes.Put)+len(changes.Remove) == 0 {
		return nil
	}
	file.Remove(func(e Entry) bool { return slices.Contains(changes.Remove, engine.FileEntry(e).Identity()) })
	for _, e := range changes.Put {
		file.Put(Entry(e))
	}
	if err := Write(a.Dir, file); err != nil {
		return err
	}
	return s.engine.FileWritten(ctx, a, changes)
}

// SyncProject syncs every worktree of a project that holds one of its facts.
func (s *Syncer) SyncProject(ctx context.Context, p engine.Place) error {
	dirs, err := s.engine.Store.FileDirs(ctx, p.As(engine.Owner).Reader())
	for _, dir := range dirs {
		// The folder may hold another repository by now.
		here, lookup := s.engine.PlaceOfDir(ctx, dir, "")
		if p.Dir = dir; lookup == nil && (here.Project.ID == p.Project.ID || here.Project.Remote == "") {
			lookup = s.Sync(ctx, p)
		}
		err = errors.Join(err, lookup)
	}
	return err
}

// SyncChanged syncs the projects whose facts have changed since its last call. The
// first call only takes note, so that starting Lore touches no repository.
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
	return err
}

// A Result is what a sync found.
type Result struct {
	Entries int `json:"entries"`
}

func (r Result) String() string { return fmt.Sprintf("entries %d", r.Entries) }

// Restore is Sync for a person who asks for it.
func (s *Syncer) Restore(ctx context.Context, p engine.Place) (r Result, err error) {
	err = s.Sync(ctx, p)
	if file, failure := Read(p.Dir); failure == nil {
		r.Entries = len(file.Entries())
	}
	return r, err
}
