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
		if _, err := modeltest.Pull(context.Background(), os.Args[1], repo, encoder.Files...); err != nil {
			log.Fatal(err)
		}
	}
}
