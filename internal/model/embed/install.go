package embed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lore/lore/internal/model/encoder"
	"github.com/lore/lore/internal/model/hub"
)

// Dir returns the folder of a model: its name, if that is an absolute path, or else
// root/OWNER/NAME.
func Dir(root, name string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	} else if root == "" {
		return "", errors.New("there is no home folder to keep models in: set LORE_MODELS_DIR")
	}
	file, err := hub.File{Repo: name, Name: encoder.Files[0]}.Path(root)
	return filepath.Dir(file), err
}

// Size returns the bytes that a model takes, and whether it is all there.
func Size(root, name string) (size int64, whole bool) {
	dir, err := Dir(root, name)
	whole = err == nil
	for i := 0; err == nil && i < len(encoder.Files); i++ {
		if info, missing := os.Stat(filepath.Join(dir, encoder.Files[i])); missing != nil {
			whole = false
		} else {
			size += info.Size()
		}
	}
	return size, whole
}

// Pull downloads a model, or mends the copy that is there. Progress, which may be nil, is
// told of the weights.
func Pull(ctx context.Context, from *hub.Client, root, name string, progress func(done, total int64)) error {
	dir, err := Dir(root, name)
	if filepath.IsAbs(name) {
		if _, whole := Size(root, name); !whole {
			return fmt.Errorf("%s must hold %v", name, encoder.Files)
		}
		return nil
	}
	var first hub.Info // the other files are of its commit
	if err == nil {
		first, err = from.Stat(ctx, hub.File{Repo: name, Name: encoder.Files[0]})
	}
	for i := 0; err == nil && i < len(encoder.Files); i++ {
		var told func(done, total int64)
		if i == len(encoder.Files)-1 {
			told = progress
		}
		err = from.Download(ctx, hub.File{Repo: name, Name: encoder.Files[i], Revision: first.Commit}, filepath.Join(dir, encoder.Files[i]), told)
	}
	return err
}

// Remove deletes a model that was downloaded. A folder of the user's own stays.
func Remove(root, name string) error {
	dir, err := Dir(root, name)
	if err != nil || filepath.IsAbs(name) {
		return err
	}
	for _, file := range encoder.Files {
		err = errors.Join(err, hub.Remove(filepath.Join(dir, file)))
	}
	_ = os.Remove(dir) // if it is empty now
	return err
}
