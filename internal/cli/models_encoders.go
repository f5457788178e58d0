package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/plan"
	"github.com/lore/lore/internal/model/encoder"
	"github.com/lore/lore/internal/model/hub"
)

// compressionModel is the name by which commands know the model of local.compression.
const compressionModel = "compression"

func (a *app) pullCompression(ctx context.Context) (pulled, error) {
	settings, _ := config.NewLoader(a.env).For("")
	repo := settings.Local.Compression.Model
	if filepath.IsAbs(repo) {
		return pulled{}, fmt.Errorf("local.compression.model is the folder %s, so there is nothing to download", repo)
	}
	if !settings.Local.Compression.Enabled {
		a.notef("Compression is off until you set local.compression.enabled.")
	}
	return a.pullEncoder(ctx, compressionModel, repo)
}

// pullEncoder downloads a BERT model, all of one commit.
func (a *app) pullEncoder(ctx context.Context, name, repo string) (p pulled, err error) {
	if a.env.ModelsDir == "" {
		return p, errors.New("no home folder to keep models in: set LORE_MODELS_DIR")
	}
	client, revision := hub.FromEnv(os.Getenv), ""
	for _, base := range encoder.Files {
		file := hub.File{Repo: repo, Name: base, Revision: revision}
		dest, err := file.Path(a.env.ModelsDir)
		if err != nil {
			return p, err
		}
		info, err := client.Stat(ctx, file)
		if err != nil {
			return p, err
		}
		bar := a.bar(base, info.Size, true)
		err = client.Download(ctx, file, dest, func(done, _ int64) { _ = bar.Set64(done) })
		if _ = bar.Clear(); ctx.Err() != nil {
			return p, errInterrupted
		} else if err != nil {
			return p, err
		}
		p, revision = pulled{name, filepath.Dir(dest), p.Size + plan.Bytes(info.Size)}, info.Commit
	}
	return p, nil
}
