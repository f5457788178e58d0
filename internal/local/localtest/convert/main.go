// Command convert downloads a SmolLM2 model, and writes a GGUF file of it. The file's
// name says which: SmolLM2-135M-Instruct-Q8_0.gguf is the one that tests use.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/lore/lore/internal/local/localtest"
	"github.com/lore/lore/internal/model/hub"
)

const suffix = "-Q8_0.gguf"

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 || !strings.HasSuffix(os.Args[1], suffix) {
		log.Fatal("usage: convert FOLDER/MODEL" + suffix)
	}
	if err := convert(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func convert(path string) error {
	dir, repo := path+".source", "HuggingFaceTB/"+strings.TrimSuffix(filepath.Base(path), suffix)
	for _, name := range []string{"config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"} {
		file := hub.File{Repo: repo, Name: name}
		if err := hub.FromEnv(os.Getenv).Download(context.Background(), file, filepath.Join(dir, name), nil); err != nil {
			return err
		}
	}
	if err := localtest.Convert(dir, path); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
