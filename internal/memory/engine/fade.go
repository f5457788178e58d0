package engine

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/store"
)

// in places a draft in a worktree, which may be "", and notes if its files are there.
func (d draft) in(dir string) draft {
	if d.Dir = dir; dir != "" {
		d.Anchored = anyExists([]string{dir}, curate.Paths(d.Content))
	}
	return d
}

func anyExists(dirs, paths []string) bool {
	for _, dir := range dirs {
		for _, name := range paths {
			if _, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(name))); err == nil {
				return true
			}
		}
	}
	return false
}

// fade takes facts out of prompts and packs while the files that they name are gone
// from every worktree, and brings them back with the files. They can still be searched,
// and no knowledge file changes.
func (e *Engine) fade(ctx context.Context, p memory.Project) error {
	if p.Path == "" {
		return nil
	}
	dirs, err := e.Store.FileDirs(ctx, overseer(p.ID))
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		settings, _ := e.Settings.For(dir)
		return !anyExists([]string{dir}, []string{"."}) || !settings.Knowledge.Enabled || !settings.Curator.Enabled
	})
	if err != nil || len(dirs) == 0 {
		return err
	}
	facts, err := e.Store.WorktreeFacts(ctx, p.ID)
	var moved []memory.Fact
	for _, f := range facts {
		paths := curate.Paths(f.Content)
		there := anyExists(dirs, paths)
		// A rule may name a file that is not to be made. A record names one that was there,
		// as is likely if its folder is.
		known := f.Anchored || !f.Category.IsRule() && slices.ContainsFunc(paths, func(name string) bool {
			return path.Dir(name) != "." && path.Ext(name) != "" && anyExists(dirs, []string{path.Dir(name)})
		})
		if anchored, faded := f.Anchored || there, known && !there; anchored != f.Anchored || faded != f.Faded {
			f.Anchored, f.Faded = anchored, faded
			moved = append(moved, f)
		}
	}
	if err != nil || len(moved) == 0 {
		return err
	}
	return e.write(ctx, loreIn(p), func(ctx context.Context, tx *store.Tx, a Actor) error {
		for _, f := range moved {
			if err := tx.SetAnchor(ctx, f); err != nil {
				return err
			}
		}
		_, err := notice(ctx, tx, a, memory.Fact{}, "the curator looked for the files that memory names")
		return err
	})
}
