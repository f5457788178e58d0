// Command recall measures search: what it finds in LoCoMo's conversations, and how
// long it takes in a large project. It prints Markdown.
//
//	go run ./bench/recall [-models DIR] locomo.json
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/client"
)

type options struct {
	binary, models, embedder string
	parts, sizes             []string
	postgres                 string
}

func main() {
	var o options
	flag.StringVar(&o.binary, "lore", "", "the binary to measure (default: build it)")
	flag.StringVar(&o.models, "models", ".tools/models", "the `folder` of the search models, which make models fills")
	flag.StringVar(&o.embedder, "embedder", "", "the `name` of another embedding model in that folder")
	flag.StringVar(&o.postgres, "postgres", "", "the `URL` of an empty database, to measure speed there")
	rig.ListFlag(&o.parts, "parts", "words", "vectors", "reranker", "speed")
	rig.ListFlag(&o.sizes, "sizes", "10000", "100000", "1000000")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "recall:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, files []string) (err error) {
	if len(files) == 0 {
		return errors.New("give the path of LoCoMo's JSON file")
	}
	conversations, err := readLoCoMo(files[0])
	if err != nil {
		return err
	}
	if o.models, err = filepath.Abs(o.models); err != nil {
		return err
	}
	r, err := rig.New(ctx, o.binary)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	b := bench{o, r}
	if err := b.quality(ctx, conversations); err != nil || !slices.Contains(o.parts, "speed") {
		return err
	}
	return b.speed(ctx, conversations)
}

type bench struct {
	options
	rig *rig.Rig
}

// A pipeline is how much of the search is used.
type pipeline int

const (
	words pipeline = iota
	vectors
	reranker
)

// install returns a Lore that has the search models.
func (b bench) install() (*rig.Lore, error) {
	l, err := b.rig.Install("http://127.0.0.1:9")
	if err == nil {
		l.Env = []string{"LORE_MODELS_DIR=" + b.models}
	}
	return l, err
}

// use changes a Lore's settings, and starts it anew.
func (b bench) use(ctx context.Context, l *rig.Lore, p pipeline) error {
	// The deadlines are lifted, so that the figures do not depend on what else the machine does.
	err := l.Configure(fmt.Sprintf(`{"search": {"semantic": %t, "rerank": %t, "embeddings": {"model": %q}, "embedMs": 60000, "rerankMs": 60000}}`, p >= vectors, p >= reranker, b.embedder))
	if err != nil {
		return err
	}
	return l.Start(ctx)
}

func clientOf(l *rig.Lore, project string) *client.Client {
	return client.New(l.URL, client.WithProject(project))
}

// search fails unless it was made as the pipeline has it.
func search(ctx context.Context, c *client.Client, p pipeline, question string) ([]client.Result, error) {
	found, err := c.Search(ctx, client.RecallQuery{Query: question, Limit: top})
	if err == nil && (found.Degraded != nil || p >= vectors && found.WhyLexical != "") {
		err = fmt.Errorf("the search was degraded: %s %v", found.WhyLexical, found.Degraded)
	}
	return found.Results, err
}
