package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/lore/lore/internal/source/history"
)

// An importSummary is what `lore import` prints.
type importSummary struct {
	history.Tally
	history.Yield
	Agents map[string]history.Tally `json:"agents"`
	// Elsewhere counts the conversations that were left because other projects have them.
	Elsewhere int  `json:"elsewhere"`
	DryRun    bool `json:"dry_run"`
}

func (s importSummary) write(w io.Writer) {
	if len(s.Agents) == 0 {
		fmt.Fprintln(w, "Found no history to import.")
	} else {
		fmt.Fprintln(w, "AGENT\tCONVERSATIONS\tMESSAGES\tUNCHANGED\tSKIPPED")
		for _, source := range history.Sources() {
			if t, ok := s.Agents[source]; ok {
				fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\n", source, t.Conversations, t.Messages, t.Unchanged, t.Skipped)
			}
		}
		fmt.Fprintln(w, s.sentence())
	}
	if s.Proposals > 0 {
		fmt.Fprintf(w, "Made %s, which `lore review` shows.\n", count(s.Proposals, "proposal"))
	}
	if s.Skipped > 0 {
		fmt.Fprintf(w, "Skipped %s that could not be read.\n", count(s.Skipped, "record"))
	}
	if s.Elsewhere > 0 {
		fmt.Fprintf(w, "Left %s of other projects, which --all imports.\n", count(s.Elsewhere, "conversation"))
	}
}

func (s importSummary) sentence() string {
	what := count(s.Messages, "message") + " of " + count(s.Conversations, "conversation")
	if s.Distillations > 0 {
		what += ", " + count(s.Distillations, "distillation")
	}
	switch {
	case s.Messages+s.Distillations+s.Knowledge+s.Facts == 0:
		return "Nothing is new."
	case s.DryRun && s.Knowledge > 0:
		what += ", " + count(s.Knowledge, "fact")
		fallthrough
	case s.DryRun:
		return "Would import " + what + ". Nothing was written."
	}
	return "Imported " + what + ", and learned " + count(s.Facts, "fact") + "."
}

const redraw = 100 * time.Millisecond

// bar returns a progress bar, which only a terminal shows.
func (a *app) bar(title string, size int64, bytes bool) *progressbar.ProgressBar {
	stderr, ok := a.stderr.(*os.File)
	return progressbar.NewOptions64(max(size, 1),
		progressbar.OptionSetVisibility(ok && term.IsTerminal(int(stderr.Fd()))), progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionSetDescription(title), progressbar.OptionShowBytes(bytes), progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(20), progressbar.OptionThrottle(redraw), progressbar.OptionClearOnFinish())
}

// watch shows a bar of work that goes on elsewhere, until stop is called.
func (a *app) watch(ctx context.Context, title string, progress func() (done, all int64, err error)) (stop func()) {
	_, all, _ := progress() // the work itself reports a store that fails
	bar, stopped := a.bar(title, all+1, false), make(chan struct{})
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer close(stopped)
		for tick := time.Tick(redraw); ; {
			select {
			case <-ctx.Done():
				_ = bar.Finish()
				return
			case <-tick:
				done, _, _ := progress()
				_ = bar.Set64(min(done, all))
			}
		}
	}()
	return func() { cancel(); <-stopped }
}
