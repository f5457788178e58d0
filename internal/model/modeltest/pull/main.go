// Pull downloads BERT models for tests and benchmarks: those that the tests use, or the
// ones named.
//
//	go run ./internal/model/modeltest/pull DIR [OWNER/NAME...]
package main

import (
	"context"
	"log"
	"os"

	"github.com/lore/lore/internal/model/encoder"
	"github.com/lore/lore/internal/model/hub"
	"github.com/lore/lore/internal/model/modeltest"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: pull DIR [OWNER/NAME...]")
	}
	repos := os.Args[2:]
	if len(repos) == 0 {
		repos = []string{modeltest.Embedder, modeltest.Reranker}
	}
	for _, repo := range repos {
		if err := pull(context.Background(), os.Args[1], repo); err != nil {
			log.Fatal(err)
		}
	}
}

// pull asks nothing of the hub for a file that is there.
func pull(ctx context.Context, root, repo string) error {
	for _, name := range encoder.Files {
		file := hub.File{Repo: repo, Name: name}
		dest, err := file.Path(root)
		if err != nil {
			return err
		}
		if _, err := os.Stat(dest); err == nil {
			continue
		}
		log.Println("downloading", file)
		if err := hub.FromEnv(os.Getenv).Download(ctx, file, dest, nil); err != nil {
			return err
		}
	}
	return nil
}
