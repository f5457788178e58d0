package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/local/catalog"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/plan"
	"github.com/lore/lore/internal/model/hub"
)

func (a *app) pullCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "pull NAME...", Short: "Download models", Args: cobra.MinimumNArgs(1),
		Long: `Downloads models, checks them, and continues where an earlier try stopped. A name
is primary, specialist, one of local.models in your settings, or a GGUF model on the
Hugging Face hub: OWNER/NAME, OWNER/NAME:QUANT or OWNER/NAME/FILE. The name embeddings
is the search models, and compression the model that compresses old replies.`,
		Example: "  lore models pull embeddings\n  lore models pull specialist\n  lore models pull tiiuae/Falcon-H1-1.5B-Instruct-GGUF:Q8_0",
		RunE: func(cmd *cobra.Command, names []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			return a.pull(ctx, names, force)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "also download a model that is too large for this machine's memory")
	return cmd
}

var errInterrupted = errors.New("interrupted; the same command continues the download")

// A pulled is one model that pull has put on disk.
type pulled struct {
	Name string     `json:"name"`
	Path string     `json:"path"`
	Size plan.Bytes `json:"size"`
}

func (a *app) pull(ctx context.Context, names []string, force bool) error {
	c := a.catalog()
	var models []catalog.Model
	for _, name := range names {
		if isEncoder(name) {
			continue
		}
		m, err := c.Resolve(name)
		if err != nil {
			return err
		} else if m.Repo == "" {
			return fmt.Errorf("the model %s has no repo in the settings, so there is nothing to download", m.Name)
		}
		models = append(models, m)
	}
	downloads, err := a.prepare(ctx, llama.New(a.env), models, force)
	if err != nil {
		return err
	}
	results, err := a.download(ctx, downloads)
	for i := 0; err == nil && i < len(names); i++ {
		if isEncoder(names[i]) {
			var more []pulled
			more, err = a.pullEncoders(ctx, names[i])
			results = append(results, more...)
		}
	}
	if err != nil {
		return err
	}
	return a.print(results, func(w io.Writer) {
		for _, r := range results {
			fmt.Fprintf(w, "%s (%v) is at %s\n", harmless(r.Name), r.Size, harmless(r.Path))
			if _, err := c.Find(r.Name); err != nil && !isEncoder(r.Name) {
				fmt.Fprintf(w, "`lore models setup --primary %s` makes it the primary.\n", harmless(r.Name))
			}
		}
	})
}

// prepare refuses, before any download, what the memory or the disk cannot hold.
func (a *app) prepare(ctx context.Context, supervisor *llama.Supervisor, models []catalog.Model, force bool) (downloads []*catalog.Download, err error) {
	var left int64
	for _, m := range models {
		d, err := m.Prepare(ctx, hub.FromEnv(os.Getenv))
		if err != nil {
			return nil, err
		}
		if budget := supervisor.Machine().Allowance(); !force && plan.Bytes(d.Size) > budget {
			return nil, fmt.Errorf("the weights of %s alone take %v, but the budget for memory is %v; take a smaller model or quantisation, or raise local.ramBudget",
				m.Source(), plan.Bytes(d.Size), budget)
		}
		downloads, left = append(downloads, d), left+d.Left
	}
	return downloads, hub.CheckSpace(a.env.ModelsDir, left)
}

func (a *app) download(ctx context.Context, downloads []*catalog.Download) (results []pulled, err error) {
	for _, d := range downloads {
		bar := a.bar(cell(d.Model.Label()), d.Size, true)
		err := d.Run(ctx, func(done int64) { _ = bar.Set64(done) })
		if _ = bar.Clear(); ctx.Err() != nil {
			return nil, errInterrupted
		} else if err != nil {
			return nil, err
		}
		files, err := d.Model.Locate()
		if err != nil {
			return nil, err
		}
		results = append(results, pulled{d.Model.Name, files.Shards[0], plan.Bytes(d.Size)})
	}
	return results, nil
}
