package ui

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

// A visit is one request being answered.
type visit struct {
	*Options
	ctx context.Context
	w   http.ResponseWriter
	r   *http.Request

	// These are set once it is admitted.
	actor    engine.Actor
	base     string // the project's path, which links are relative to
	secret   string // the key that it came with, if any
	signedIn bool   // by a cookie
}

// admit finds who is asking, and in which project.
func (v *visit) admit() (err error) {
	holder, err := v.authenticate()
	if err != nil {
		return err
	}
	named := v.r.PathValue("project")
	if holder != nil {
		v.enter(*holder)
		if p := holder.Project; named != "" && named != p.ID && named != p.Name {
			return memory.Refuse(memory.NotFound, "your key is for the project %s, and no other", p.Name)
		}
		return nil
	}
	if named == "" {
		if named, err = v.latestProject(); err != nil {
			return err
		}
	}
	place, err := v.Engine.PlaceOfName(v.ctx, named)
	if err != nil {
		return err
	} else if place.New() && named != engine.DefaultProject {
		return memory.Refuse(memory.NotFound, "there is no such project")
	}
	// In its main worktree, what is added reaches .lore.md, and lat.md is searched.
	if path := place.Project.Path; path != "" {
		if home, err := v.Engine.PlaceOfDir(v.ctx, path, ""); err == nil && home.Project.ID == place.Project.ID {
			place = home
		}
	}
	v.enter(place.As(engine.Owner))
	return nil
}

func (v *visit) enter(a engine.Actor) {
	if v.actor, v.base = a, ProjectPath(a.Project.ID); a.OwnsMachine() && a.New() {
		v.base = ProjectPath(a.Project.Name)
	}
}

// latestProject returns the owner's project that was written to last.
func (v *visit) latestProject() (string, error) {
	projects, err := v.glances(engine.Personal.As(engine.Owner), 1)
	if len(projects) == 0 {
		return engine.DefaultProject, err
	}
	return projects[max(0, slices.IndexFunc(projects, func(p projectGlance) bool { return p.Kind == memory.Shared }))].ID, err
}

func (v *visit) readForm() error {
	err := v.r.ParseForm()
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return memory.Refuse(memory.TooLarge, "the form is too large: an entry may have at most %d KB", engine.MaxContent>>10)
	} else if err != nil {
		return memory.Refuse(memory.InvalidBody, "the form cannot be read: %v", err)
	}
	return nil
}

// field returns what was typed in a form, without the line ends that browsers send.
func (v *visit) field(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(v.r.PostForm.Get(name), "\r\n", "\n"))
}

func (v *visit) query(name string) string { return strings.TrimSpace(v.r.URL.Query().Get(name)) }

func (v *visit) id() string { return v.r.PathValue("id") }

// version is that of the entry which a form was showing.
func (v *visit) version() int {
	n, _ := strconv.Atoi(v.field("version"))
	return n
}

// paging reads a list's cursor from a parameter.
func (v *visit) paging(name string, limit int) engine.Paging {
	return engine.Paging{Cursor: v.query(name), Limit: limit}
}

// page returns the path of this page, relative to its project.
func (v *visit) page() string {
	path := strings.TrimPrefix(strings.TrimPrefix(v.r.URL.EscapedPath(), Root), "/")
	if named, ok := strings.CutPrefix(path, "projects/"); ok {
		_, path, _ = strings.Cut(named, "/")
	}
	return path
}

// with returns this page's address with some parameters changed, given as names and
// values. An empty value removes one.
func (v *visit) with(changes ...string) string {
	query := v.r.URL.Query()
	query.Del("done")
	for i := 0; i+1 < len(changes); i += 2 {
		if query.Set(changes[i], changes[i+1]); changes[i+1] == "" {
			query.Del(changes[i])
		}
	}
	return strings.TrimSuffix(cmp.Or(v.base, Root+"/")+v.page()+"?"+query.Encode(), "?")
}

// A pager has the links to a list's other pages. Each may be empty.
type pager struct{ First, Next string }

func (v *visit) pager(name, next string) (p pager) {
	if v.query(name) != "" {
		p.First = v.with(name, "")
	}
	if next != "" {
		p.Next = v.with(name, next)
	}
	return p
}

// done leads to a page of the project, which tells of an outcome in notices.
func (v *visit) done(page, outcome string) error {
	http.Redirect(v.w, v.r, v.base+page+"?done="+url.QueryEscape(outcome), http.StatusSeeOther)
	return nil
}

// notices are fixed, so that a link cannot put words in Lore's mouth.
var notices = map[string]string{
	string(memory.Created):     "Added.",
	string(memory.Unchanged):   "Lore knew that already. The entry has gained a source.",
	string(memory.Superseded):  "Added, in place of what Lore knew about that.",
	string(memory.Merged):      "Merged with what Lore knew about that.",
	string(memory.Disputed):    "That conflicts with what Lore knows, and waits in Review.",
	string(memory.Quarantined): "Added in quarantine. Others get it once an admin approves it.",
	string(memory.Approved):    "Approved. It is now shared.",
	string(memory.Rejected):    "Rejected. It stays under Knowledge, with the filter Rejected.",
	"saved":                    "Saved.",
	"erased":                   "Erased.",
	"resolved":                 "Resolved. The other value stays in the entry's history.",
	"trust":                    "Changed, for what the agent writes from now on.",
	"revoked":                  "Revoked.",
}
