package compress

import (
	"context"
	"crypto/sha256"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/model/encoder"
)

const (
	// MinText is the shortest text that is worth the model's time, in bytes.
	MinText = 300
	maxText = 64 << 10

	maxWaiting    = 128
	maxRemembered = 4096
)

// A Background shortens texts on one goroutine, and remembers the edits in memory only.
// Nothing waits for it. It is safe for concurrent use.
type Background struct {
	modelsDir string
	report    func(error)
	edits     *lru.Cache[key, Edit]

	start   sync.Once
	jobs    chan job
	working sync.WaitGroup
	ctx     context.Context
	stop    context.CancelFunc
}

type key struct {
	model string
	rate  float64
	text  [sha256.Size]byte
}

func keyOf(s config.Compression, text string) key {
	return key{s.Model, s.Rate, sha256.Sum256([]byte(text))}
}

type job struct {
	key
	text string
}

// NewBackground starts nothing until the first text. Report is told how each one went.
func NewBackground(modelsDir string, report func(error)) *Background {
	edits, _ := lru.New[key, Edit](maxRemembered) // the size is valid
	ctx, stop := context.WithCancel(context.Background())
	return &Background{modelsDir: modelsDir, report: report, edits: edits, jobs: make(chan job, maxWaiting), ctx: ctx, stop: stop}
}

// Prepare asks for a text to be shortened. It reports false if too many are waiting.
func (b *Background) Prepare(s config.Compression, text string) bool {
	if len(text) < MinText || len(text) > maxText {
		return true
	}
	b.start.Do(func() { b.working.Go(b.work) })
	select {
	case b.jobs <- job{keyOf(s, text), strings.Clone(text)}:
		return true
	default:
		return false
	}
}

// Ready returns a text's edit, which is empty if it has none yet.
func (b *Background) Ready(s config.Compression, text string) Edit {
	edit, _ := b.edits.Get(keyOf(s, text))
	return edit
}

// Close drops the texts that wait, and frees the model.
func (b *Background) Close() {
	b.start.Do(func() {})
	b.stop()
	b.working.Wait()
}

func (b *Background) work() {
	var model *encoder.Model // it gives up its memory when idle
	opened := ""
	release := func() {
		if model != nil {
			model.Close()
		}
	}
	defer release()
	for {
		var j job
		select {
		case <-b.ctx.Done():
			return
		case j = <-b.jobs:
		}
		if b.edits.Contains(j.key) {
			continue
		}
		var err error
		if model == nil || opened != j.model {
			release()
			opened = j.model
			model, err = open(b.modelsDir, j.model)
		}
		var edit Edit
		if err == nil {
			edit, err = Shorten(b.ctx, model, j.text, j.rate)
		}
		if err == nil {
			b.edits.Add(j.key, edit)
		}
		b.report(err)
	}
}
