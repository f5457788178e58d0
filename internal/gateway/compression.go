package gateway

import (
	"github.com/lore/lore/internal/gateway/window"
	"github.com/lore/lore/internal/local/compress"
)

// compresses reports whether this conversation's next cut is to compress old replies.
func (x *exchange) compresses() bool {
	s := x.settings.Local.Compression
	return s.Enabled && x.settings.Distillation.Enabled && !x.history.Partial() && window.TurnsAgo(x.history, s.MinTurns) >= 0
}

// prepareCompression hands the replies that the next cut may keep to the background,
// each once. The caller holds the run's lock.
func (x *exchange) prepareCompression() {
	h, s := x.history, x.settings.Local.Compression
	if !s.Enabled {
		x.engine.Health.Report(compressing, nil)
	}
	if !x.moves || !x.compresses() {
		return
	}
	done, _ := h.Find(x.run.prepared)
	from := len(h.Messages)
	for size := 0; from > max(done, h.Start) && size < 2*x.settings.Budget.Tail; {
		from--
		if m := h.Messages[from]; m.Results == 0 { // which a cut turns into notes
			size += m.Tokens
		}
	}
	for i := from; i < len(h.Messages); i++ {
		for _, text := range window.Prose(h, i) {
			if !x.compressor.Prepare(s, text) {
				return
			}
		}
		x.run.prepared = h.Mark(i + 1)
	}
}

// compressing is the subject under which the health names the model's faults.
const compressing = "compression"

// readyEdits returns what a cut compresses with, or nil.
func (x *exchange) readyEdits() window.Compressor {
	if !x.compresses() {
		return nil
	}
	return func(text string) compress.Edit { return x.compressor.Ready(x.settings.Local.Compression, text) }
}
