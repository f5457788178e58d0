// Command convert downloads SmolLM2-135M-Instruct, and writes the GGUF file of it
// that tests use.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"github.com/lore/lore/internal/local/localtest"
	"github.com/lore/lore/internal/model/hub"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: convert FILE.gguf")
	}
	if err := convert(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func convert(path string) error {
	dir := path + ".source"
	for _, name := range []string{"config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"} {
		file := hub.File{Repo: "HuggingFaceTB/SmolLM2-135M-Instruct", Name: name}
		if err := hub.FromEnv(os.Getenv).Download(context.Background(), file, filepath.Join(dir, name), nil); err != nil {
			return err
		}
	}
	if err := localtest.Convert(dir, path); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
