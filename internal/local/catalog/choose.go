package catalog

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/lore/lore/internal/local/gguf"
)

// choose picks the model's files by their names in a repository, or in its folder.
func (m Model) choose(names []string) (Files, error) {
	if m.File != "" {
		return Files{gguf.Shards(m.File), m.Projector}, nil
	}
	var models, matches []string
	for _, name := range names {
		base := strings.ToLower(path.Base(name))
		if !strings.HasSuffix(base, ".gguf") || strings.Contains(base, "mmproj") || gguf.Shards(name)[0] != name {
			continue
		}
		if models = append(models, name); hasWord(stem(base), strings.ToLower(m.Quant)) {
			matches = append(matches, name)
		}
	}
	switch {
	case len(models) == 0:
		return Files{}, fmt.Errorf("%s has no GGUF file; look for a repository whose name ends in -GGUF", m.Repo)
	case len(matches) == 0:
		return Files{}, fmt.Errorf("%s has no file in %s; set quant or file to one of these: %s", m.Repo, m.Quant, strings.Join(models, ", "))
	}
	// Variants, such as a draft model, add to the plain one's name.
	plain := slices.MinFunc(matches, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	return Files{gguf.Shards(plain), m.Projector}, nil
}

// hasWord tells q4_k from q4_k_m, and f16 from bf16.
func hasWord(name, word string) bool {
	name = strings.ReplaceAll(name, ".", "-") + "-"
	return strings.Contains("-"+name, "-"+word+"-") || strings.Contains(name, "_"+word+"-")
}

// stem returns a file's name without its extension and the number of its shard.
func stem(name string) string {
	sharded := len(gguf.Shards(name)) > 1
	if name = strings.TrimSuffix(name, path.Ext(name)); sharded {
		return name[:len(name)-len("-00001-of-00002")]
	}
	return name
}

// filesIn lists the files below a folder, with slashes.
func filesIn(root string) (names []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return nil // what cannot be read is not there
	})
	return names
}
