package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/gguf"
	"github.com/lore/lore/internal/model/hub"
)

// Resolve is [Catalog.Find], and also takes a model of the hub that the settings do not
// name, as OWNER/NAME, OWNER/NAME:QUANT or OWNER/NAME/FILE.
func (c Catalog) Resolve(name string) (Model, error) {
	m, err := c.Find(name)
	if err == nil || !strings.Contains(name, "/") {
		return m, err
	}
	m = NewModel(config.Env{ModelsDir: c[0].dir}, name, OnHub(name))
	_, err = m.root()
	return m, err
}

// OnHub returns the settings for OWNER/NAME, OWNER/NAME:QUANT or OWNER/NAME/FILE, or
// for the address of such a page on the hub.
func OnHub(name string) config.LocalModel {
	for _, host := range []string{"https://", "huggingface.co/", "hf.co/"} {
		name = strings.TrimPrefix(name, host)
	}
	name, _, _ = strings.Cut(name, "?")
	parts := strings.SplitN(strings.TrimSuffix(name, "/"), "/", 3)
	if len(parts) < 3 {
		repo, quant, _ := strings.Cut(strings.Join(parts, "/"), ":")
		return config.LocalModel{Repo: repo, Quant: quant}
	}
	for _, page := range []string{"blob/main", "resolve/main", "tree/main"} {
		parts[2] = strings.TrimPrefix(strings.TrimPrefix(parts[2], page), "/")
	}
	return config.LocalModel{Repo: parts[0] + "/" + parts[1], File: parts[2]}
}

// begun lists the GGUF files below a folder that are there or partly so.
func begun(root string) (names []string) {
	for _, name := range filesIn(root) {
		if end := max(strings.LastIndex(name, ".gguf"), strings.LastIndex(name, ".GGUF")); end > 0 {
			names = append(names, gguf.Shards(name[:end+len(".gguf")])[0])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// downloads returns the paths that a download of the model has or would have.
func (m Model) downloads() []string {
	root, err := m.root()
	if err != nil {
		return nil
	}
	files, _ := m.choose(begun(root))
	return files.under(root).All()
}

// Downloaded returns the bytes that Lore has downloaded of a model, whole or not.
func (m Model) Downloaded() (size int64) {
	for _, path := range m.downloads() {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
		size += hub.Partial(path)
	}
	return size
}

// Remove deletes what Lore has downloaded of a model. A user's own file is never touched.
func (m Model) Remove() (err error) {
	for _, path := range m.downloads() {
		err = errors.Join(err, hub.Remove(path))
		for dir := filepath.Dir(path); dir != m.dir && isEmpty(dir); dir = filepath.Dir(dir) {
			os.Remove(dir)
		}
	}
	return err
}

// isEmpty is false for a link, which the user made.
func isEmpty(dir string) bool {
	info, err := os.Lstat(dir)
	entries, _ := os.ReadDir(dir)
	return err == nil && info.IsDir() && len(entries) == 0
}

// Unused returns the downloads that no model of the settings needs.
func (c Catalog) Unused() (unused []Model) {
	var used []string
	for _, m := range c {
		used = append(append(used, m.downloads()...), m.File, m.Projector)
	}
	for _, name := range begun(c[0].dir) {
		m, err := c.Resolve(name)
		if err == nil && m.File != "" && m.Downloaded() > 0 && !slices.Contains(used, filepath.Join(m.dir, name)) {
			unused = append(unused, m)
		}
	}
	return unused
}
