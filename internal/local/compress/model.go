package compress

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/lore/lore/internal/model/encoder"
	"github.com/lore/lore/internal/model/hub"
)

// folder returns where the model is that a setting names: a repository of the hub,
// which is kept under root, or a folder by its absolute path.
func folder(root, model string) (string, error) {
	if filepath.IsAbs(model) {
		return model, nil
	} else if root == "" {
		return "", errors.New("no home folder to keep models in: set LORE_MODELS_DIR")
	}
	path, err := hub.File{Repo: model, Name: encoder.Files[0]}.Path(root)
	return filepath.Dir(path), err
}

func open(root, model string) (*encoder.Model, error) {
	dir, err := folder(root, model)
	if err != nil {
		return nil, err
	}
	m, err := encoder.Open(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != model {
		return nil, fmt.Errorf("%s is not downloaded; `lore models pull compression` fetches it", model)
	}
	return m, err
}
