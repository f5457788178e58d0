package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/server"
	"github.com/lore/lore/internal/source/lorefile"
)

// open opens the memory, and returns the owner in the project that was asked for.
func (a *app) open(ctx context.Context) (owner engine.Actor, err error) {
	if a.engine, err = engine.Open(ctx, a.env); err != nil {
		return owner, err
	}
	place, err := a.place(ctx)
	return place.As(engine.Owner), err
}

func (a *app) place(ctx context.Context) (engine.Place, error) {
	name := cmp.Or(a.project, ".")
	dir, err := filepath.Abs(name)
	if err != nil {
		return engine.Place{}, err
	}
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return a.engine.PlaceOfDir(ctx, dir, "")
	}
	if !strings.ContainsAny(name, `/\`) {
		return a.engine.PlaceOfName(ctx, name)
	}
	// A folder that is gone still names its project, and a name may hold a slash.
	if place, err := a.engine.PlaceOfDir(ctx, dir, ""); err != nil || !place.New() {
		return place, err
	}
	if place, err := a.engine.PlaceOfName(ctx, name); err != nil || !place.New() {
		return place, err
	}
	return engine.Place{}, fmt.Errorf("%s is neither a folder nor a project; `lore data list projects` shows them", name)
}

// openCurrent is open for a command that reads or erases. It first brings the
// memory up to date with the servers, the log and the project's file. Whatever of
// that fails is a warning: what is stored can still be read.
func (a *app) openCurrent(ctx context.Context) (engine.Actor, error) {
	owner, caughtUp, err := a.openCaughtUp(ctx)
	if files := lorefile.NewSyncer(a.engine); caughtUp && files.Stale(owner.Place) {
		if err := files.Sync(ctx, owner.Place); err != nil {
			a.warnf("%v", err)
		}
	}
	return owner, err
}

// openCaughtUp is openCurrent without the file. It reports whether all went well.
func (a *app) openCaughtUp(ctx context.Context) (engine.Actor, bool, error) {
	for _, s := range server.Running(a.env) {
		if _, err := s.Flush(ctx); err != nil {
			a.warnf("%v", err)
		}
	}
	owner, err := a.open(ctx)
	if err != nil {
		return owner, false, err
	}
	if owner.New() && owner.Dir == "" {
		a.warnf("no project is called %q; `lore data list projects` shows them", a.project)
	}
	for _, work := range []func(context.Context) error{a.engine.Extract, a.engine.Index, a.engine.Distill} {
		if err := work(ctx); err != nil {
			a.warnf("the latest messages may be missing: %v", err)
			return owner, false, nil
		}
	}
	return owner, true, nil
}

// warnOfSettings shows what is wrong in the settings that apply to a folder.
func (a *app) warnOfSettings(dir string) {
	_, problems := a.engine.Settings.For(dir)
	for _, p := range problems {
		a.warnf("%s", p)
	}
}

// foreignNote explains why the database is not where it was asked to be.
func foreignNote(e *engine.Engine) string {
	if e.Store.Foreign == "" {
		return ""
	}
	return fmt.Sprintf("another program made %s, so Lore leaves it alone and uses %s", e.Store.Foreign, e.Store.Path)
}
