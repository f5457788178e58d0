package compress

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/lore/lore/internal/model/embed"
	"github.com/lore/lore/internal/model/encoder"
)

func open(root, model string) (*encoder.Model, error) {
	dir, err := embed.Dir(root, model)
	if err != nil {
		return nil, err
	}
	m, err := encoder.Open(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != model {
		return nil, fmt.Errorf("%s is not downloaded; `lore models pull compression` fetches it", model)
	}
	return m, err
}
