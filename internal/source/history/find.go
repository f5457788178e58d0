package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
)

// A Machine is where histories are looked for.
type Machine struct {
	Getenv func(string) string
	OS     string // as runtime.GOOS
	// Dirs are worktrees, for the agents that keep their history in one.
	Dirs []string
	// Own is Lore's database, which is left alone. Foreign is one that another program
	// made where that was asked to be.
	Own, Foreign string
}

func (m Machine) home(path ...string) string {
	home := m.Getenv("HOME")
	if m.OS == "windows" {
		home = cmp.Or(m.Getenv("USERPROFILE"), home)
	}
	return filepath.Join(append([]string{home}, path...)...)
}

// The agents that follow XDG do so on every system.
func (m Machine) dataHome() string {
	return cmp.Or(m.Getenv("XDG_DATA_HOME"), m.home(".local", "share"))
}
func (m Machine) configHome() string { return cmp.Or(m.Getenv("XDG_CONFIG_HOME"), m.home(".config")) }

// appData is where the system has applications keep their data.
func (m Machine) appData() string {
	switch m.OS {
	case "darwin":
		return m.home("Library", "Application Support")
	case "windows":
		return cmp.Or(m.Getenv("APPDATA"), m.home("AppData", "Roaming"))
	}
	return m.configHome()
}

// either returns the path in a variable, or else the defaults.
func (m Machine) either(variable string, defaults ...string) []string {
	path := m.Getenv(variable)
	if path == "" {
		return defaults
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = m.home(rest)
	}
	path, _ = filepath.Abs(path) // empty on a failure, which is no place
	return []string{path}
}

// within returns each name in each folder.
func within(dirs []string, names ...string) (paths []string) {
	for _, dir := range dirs {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// A search gathers conversations, and goes on past the files that it cannot read.
type search struct {
	found   []Conversation
	errs    []error
	seen    map[string]bool
	indexes map[string]map[string]string
}

func newSearch() *search {
	return &search{seen: map[string]bool{}, indexes: map[string]map[string]string{}}
}

// Find returns the conversations of one source, or of all if that is empty, the
// oldest first. The error names the files that could not be read.
func (m Machine) Find(ctx context.Context, source string) ([]Conversation, error) {
	s := newSearch()
	if own, err := filepath.EvalSymlinks(m.Own); err == nil {
		s.seen[own] = true
	}
	for _, f := range chosen(source) {
		if f.name == aider.name { // it comes last, and looks wherever the others were used
			for _, c := range s.found {
				m.Dirs = append(m.Dirs, c.Dir)
			}
			m.Dirs = slices.Compact(slices.Sorted(slices.Values(m.Dirs)))
		}
		for _, place := range f.places(m) {
			if filepath.IsAbs(place) && !missing(place) {
				s.walk(ctx, place, []format{f})
			}
		}
	}
	oldestFirst(s.found)
	return s.found, errors.Join(s.errs...)
}

// Open is Find for the conversations in a file, or anywhere in a folder. A file's
// format is known by its content, and one in a folder must also be named as usual.
func Open(ctx context.Context, path, source string) ([]Conversation, error) {
	s := newSearch()
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist", path)
	}
	if s.walk(ctx, path, chosen(source)); len(s.found)+len(s.errs) == 0 {
		return nil, fmt.Errorf("%s holds no conversation of %s", path, cmp.Or(source, "any of "+strings.Join(Sources(), ", ")))
	}
	oldestFirst(s.found)
	return s.found, errors.Join(s.errs...)
}

func chosen(source string) []format {
	return slices.DeleteFunc(slices.Clone(formats), func(f format) bool { return source != "" && f.name != source })
}

func (s *search) walk(ctx context.Context, root string, formats []format) {
	root, err := filepath.EvalSymlinks(root)
	if err == nil {
		err = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
				s.errs = append(s.errs, err)
			case d.IsDir() && path != root && (d.Name() == ".git" || d.Name() == "node_modules"):
				return fs.SkipDir
			case d.Type().IsRegular() && !s.seen[path]:
				if err := s.list(ctx, path, formats, path == root); err != nil && !errors.Is(err, fs.ErrNotExist) {
					s.errs = append(s.errs, fmt.Errorf("read %s: %w", path, err))
				}
			}
			return ctx.Err()
		})
	}
	if err != nil {
		s.errs = append(s.errs, err)
	}
}

// list adds the conversations of the first format that a file has. One that was not
// asked for by name must have the format's kind of name.
func (s *search) list(ctx context.Context, path string, formats []format, named bool) error {
	for _, format := range formats {
		if ok, _ := filepath.Match(format.pattern, filepath.Base(path)); !ok && !named { // the patterns are valid
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		found, err := format.list(ctx, file{path, info, s.indexes})
		for _, c := range found {
			c.Source, c.Path, c.Session, c.Thread = format.name, path, memory.ClientID(c.Session), memory.ClientID(c.Thread)
			s.found, s.seen[path] = append(s.found, c), true
		}
		if err != nil || len(found) > 0 {
			return err
		}
	}
	return nil
}
