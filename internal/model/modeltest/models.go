package modeltest

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/lore/lore/internal/model/hub"
)

// The real models that `make models` downloads.
const (
	Embedder = "sentence-transformers/all-MiniLM-L6-v2"
	Reranker = "cross-encoder/ms-marco-MiniLM-L6-v2"
)

// Dir returns the folder of a real model, OWNER/NAME, under LORE_TEST_MODELS or else under
// the repository's .tools/models. It skips the test if the model is not there.
func Dir(t testing.TB, repo string) string {
	t.Helper()
	dir := filepath.Join(modelsRoot(), filepath.FromSlash(repo))
	if _, err := os.Stat(filepath.Join(dir, "model.safetensors")); err != nil {
		t.Skipf("needs %s: run `make models`, or set LORE_TEST_MODELS to a folder that has it", repo)
	}
	return dir
}

// Pull downloads those of a model's files that root lacks, and returns the model's folder.
// It is for `make models` and benchmarks: tests download nothing.
func Pull(ctx context.Context, root, repo string, names ...string) (string, error) {
	for _, name := range names {
		file := hub.File{Repo: repo, Name: name}
		dest, err := file.Path(root)
		if err != nil {
			return "", err
		}
		if _, err := os.Stat(dest); err == nil {
			continue
		}
		log.Println("downloading", file)
		if err := hub.FromEnv(os.Getenv).Download(ctx, file, dest, nil); err != nil {
			return "", err
		}
	}
	return filepath.Join(root, filepath.FromSlash(repo)), nil
}

func modelsRoot() string {
	if dir := os.Getenv("LORE_TEST_MODELS"); dir != "" {
		return dir
	}
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, ".tools", "models")
}
