package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/server"
	"github.com/lore/lore/internal/source/lorefile"
)

type status struct {
	Running  bool           `json:"running"`
	URL      string         `json:"url,omitempty"`
	PID      int            `json:"pid,omitempty"`
	Version  string         `json:"version"`
	Database string         `json:"database"`
	Mode     config.Mode    `json:"mode"`
	Worker   string         `json:"worker_model,omitempty"`
	Project  memory.Project `json:"project"`
	store.Counts
	// Unassigned counts the sessions whose project is unknown.
	Unassigned int      `json:"unassigned_sessions"`
	Problems   []string `json:"problems"`
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show the gateway, the project's memory and anything that is failing", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.status(cmd.Context())
			if err != nil {
				return err
			}
			return a.print(s, s.write)
		},
	}
}

// status only reads, so that it also works when nothing else does.
func (a *app) status(ctx context.Context) (status, error) {
	s := status{Version: Version(), Problems: []string{}}
	problem := func(text string) {
		if text != "" && !slices.ContainsFunc(s.Problems, func(known string) bool { return strings.HasSuffix(known, text) }) {
			s.Problems = append(s.Problems, text)
		}
	}
	for _, info := range slices.Backward(server.Running(a.env)) {
		s.Running, s.URL, s.PID = true, info.URL, info.PID
		reported, err := info.Status(ctx)
		if err != nil {
			problem(err.Error())
		}
		for _, p := range reported.Problems {
			problem(p)
		}
		if info.Version != s.Version {
			problem(fmt.Sprintf("the gateway at %s is version %s; `lore stop` lets this one take over", info.URL, info.Version))
		}
	}
	owner, err := a.open(ctx)
	if err != nil {
		return s, err
	}
	settings, problems := a.engine.Settings.For(owner.Dir)
	s.Database, s.Project, s.Mode, s.Worker = a.engine.Store.Path, owner.Project, settings.Mode, settings.WorkerModel
	problem(foreignNote(a.engine))
	for _, p := range problems {
		problem(p.String())
	}
	if err := lorefile.Check(owner.Dir); err != nil {
		problem(err.Error())
	}
	progress, err := a.engine.Progress(ctx, owner)
	if err != nil {
		return s, err
	}
	for _, p := range progress.Problems {
		problem(p)
	}
	unassigned, err := a.engine.Store.Count(ctx, engine.Unassigned.As(engine.Owner).Reader())
	if s.Unassigned = unassigned.Runs; err != nil {
		return s, err
	}
	s.Counts, err = a.engine.Store.Count(ctx, owner.Reader())
	return s, err
}

func (s status) write(w io.Writer) {
	if s.Running {
		fmt.Fprintf(w, "Gateway\trunning at %s (process %d)\n", s.URL, s.PID)
	} else {
		fmt.Fprintln(w, "Gateway\tnot running; `lore run` starts it")
	}
	fmt.Fprintf(w, "Database\t%s\nProject\t%s\nMode\t%s\n", s.Database, describeProject(s.Project), s.Mode)
	if s.Worker != "" {
		fmt.Fprintf(w, "Worker\t%s\n", cell(s.Worker))
	}
	fmt.Fprintf(w, "Memory\t%s\n", describeCounts(s.Counts))
	if s.Unassigned > 0 {
		fmt.Fprintf(w, "Unassigned\t%s named no project, and nothing is learned there; send X-Lore-Project, or use `lore run`\n", count(s.Unassigned, "session"))
	}
	for _, p := range s.Problems {
		fmt.Fprintf(w, "Problem\t%s\n", memory.OneLine(p))
	}
}

func describeProject(p memory.Project) string {
	for _, where := range []string{p.Remote, p.Path} {
		if where != "" {
			return memory.OneLine(p.Name + " (" + where + ")")
		}
	}
	return memory.OneLine(p.Name)
}

func describeCounts(c store.Counts) string {
	return fmt.Sprintf("%s, %s in %s, %s", count(c.Facts, "fact"), count(c.Events, "message"), count(c.Runs, "session"), count(c.Observations, "distillation"))
}
