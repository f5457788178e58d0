package engine

import (
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// A dossier is all that the memory has under one id, seen from one worktree.
type dossier struct {
	id       string
	versions []store.Revised // the oldest first

	live  *store.Revised // the project-wide version, if one is live
	filed *store.Revised // the one that the worktree's file gave, if it is live
	// settled is the last version that was decided outside any file: a project-wide
	// one, or one that was retired or rejected. Whatever came before is out of date.
	settled int

	claimed bool // an entry of the file stands for it
	applies bool // and keeps its filed version live
}

func dossierOf(id, dir string, versions []store.Revised) *dossier {
	r := &dossier{id: id, versions: versions}
	for i := range versions {
		v := &versions[i]
		switch {
		case v.Status == memory.Live && v.Worktree == "":
			r.live = v
		case v.Status == memory.Live && v.Worktree == dir:
			r.filed = v
		case v.Status == memory.Lost && v.Review != memory.Rejected:
			continue // it lost a conflict, and changed nothing
		}
		if v.Worktree == "" || v.Status == memory.Retired || v.Status == memory.Lost {
			r.settled = v.Version
		}
	}
	return r
}

// revision is that of the project-wide version, or 0.
func (r *dossier) revision() int64 {
	if r.live == nil {
		return 0
	}
	return r.live.Revision
}

// ended reports whether the fact was retired, rejected or merged into another.
func (r *dossier) ended() bool { return r.live == nil && r.settled > 0 }

// last returns the latest version that has an entry's wording, or nil.
func (r *dossier) last(e listing) *store.Revised {
	for i, v := range slices.Backward(r.versions) {
		if e.words(v.Fact) {
			return &r.versions[i]
		}
	}
	return nil
}

// withdrawn returns a version with an entry's wording that can apply again, or nil.
func (r *dossier) withdrawn(e listing, dir string) *store.Revised {
	for i, v := range slices.Backward(r.versions) {
		if v.Status == memory.Withdrawn && v.Worktree == dir && v.Version > r.settled && e.words(v.Fact) {
			return &r.versions[i]
		}
	}
	return nil
}

// echoes reports whether the project-wide version only says again what an entry does.
func (r *dossier) echoes(e listing) bool {
	return r.live != nil && (r.live.Reason == confirmed || r.live.Reason == merged) &&
		(r.live.Gist == gistOf(e.Statement) || senseOf(r.live.Statement) == e.sense)
}
