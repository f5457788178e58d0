package modeltest

import (
	"os"
	"path/filepath"
	"testing"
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
	dir := filepath.Join(root(), filepath.FromSlash(repo))
	if _, err := os.Stat(filepath.Join(dir, "model.safetensors")); err != nil {
		t.Skipf("needs %s: run `make models`, or set LORE_TEST_MODELS to a folder that has it", repo)
	}
	return dir
}

func root() string {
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
