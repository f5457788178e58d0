package history

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/gitrepo"
	"github.com/lore/lore/internal/memory/engine"
)

// Placed is a conversation with the project and worktree that it is to go to.
type Placed struct {
	Conversation
	Place engine.Place
}

// Everywhere gives each conversation the project that it was held in, and leaves out
// those where Lore is turned off.
func (im *Importer) Everywhere(ctx context.Context, found []Conversation) (placed []Placed, err error) {
	for _, c := range found {
		place, err := im.placeOf(ctx, c)
		if err != nil {
			return nil, err
		}
		if settings, _ := im.Engine.Settings.For(place.Dir); settings.Mode != config.Off {
			placed = append(placed, Placed{c, place})
		}
	}
	return placed, nil
}

// HeldIn returns the conversations of one project, and the person's own knowledge.
func (im *Importer) HeldIn(ctx context.Context, found []Conversation, p engine.Place) ([]Placed, error) {
	placed, err := im.Everywhere(ctx, found)
	return slices.DeleteFunc(placed, func(c Placed) bool { return !c.Personal && c.Place.Project.ID != p.Project.ID }), err
}

// Into gives every conversation to one project. Of a database that has conversations
// of that project, it takes those alone.
func (im *Importer) Into(ctx context.Context, found []Conversation, p engine.Place) (placed []Placed, err error) {
	own, err := im.HeldIn(ctx, found, p)
	narrowed := map[string]bool{}
	for _, c := range own {
		narrowed[c.Path] = narrowed[c.Path] || !c.Personal
	}
	for _, c := range found {
		switch held := im.places[[2]string{c.Dir, c.Remote}]; {
		case c.Personal:
			placed = append(placed, Placed{c, engine.Personal})
		case held.Project.ID == p.Project.ID && held.Dir != "":
			placed = append(placed, Placed{c, held})
		case held.Project.ID == p.Project.ID || !narrowed[c.Path]:
			placed = append(placed, Placed{c, p})
		}
	}
	return placed, err
}

func (im *Importer) placeOf(ctx context.Context, c Conversation) (engine.Place, error) {
	if c.Personal {
		return engine.Personal, nil
	}
	clue := [2]string{c.Dir, c.Remote}
	if place, ok := im.places[clue]; ok {
		return place, nil
	}
	dir, remote := c.Dir, ""
	switch {
	case !engine.IsAbs(dir):
		dir, remote = "", c.Remote
	case !missing(dir):
	case c.Remote != "":
		remote = c.Remote
	case filepath.IsAbs(dir):
		dir = gitrepo.Find(dir).Root // a folder that is gone may have been in a repository
	}
	place, err := im.Engine.PlaceOfDir(ctx, dir, remote)
	if im.places == nil {
		im.places = map[[2]string]engine.Place{}
	}
	im.places[clue] = place
	return place, err
}

// Worktrees returns the folders of a repository that git knows of, from one of them.
func Worktrees(dir string) []string {
	if dir == "" {
		return nil
	}
	checkout := gitrepo.Find(dir)
	dirs := []string{dir, checkout.Root, checkout.Main}
	list := filepath.Join(checkout.Main, ".git", "worktrees")
	linked, _ := os.ReadDir(list) // most repositories have none
	for _, entry := range linked {
		if link, err := os.ReadFile(filepath.Join(list, entry.Name(), "gitdir")); err == nil {
			dirs = append(dirs, filepath.Dir(strings.TrimSpace(string(link))))
		}
	}
	return dirs
}

// Left counts the conversations that were found and not placed.
func Left(found []Conversation, placed []Placed) (n int) {
	for _, c := range found {
		if c.holds == turns {
			n++
		}
	}
	for _, c := range placed {
		if c.holds == turns {
			n--
		}
	}
	return n
}
