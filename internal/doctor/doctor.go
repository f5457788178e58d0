// Package doctor checks what Lore needs, and knows the mend for what it finds. It mends
// nothing itself, and calls no model.
package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/source/lorefile"
)

// A Level is how bad a finding is.
type Level string

// The levels.
const (
	Fine    Level = "ok"
	Warning Level = "warning" // Lore works, but not as well as it could
	Broken  Level = "broken"
)

// A Finding is the result of one check. Any but a Fine one has a Mend.
type Finding struct {
	Subject string `json:"subject"`
	Level   Level  `json:"level"`
	Text    string `json:"text"`
	Mend    string `json:"mend,omitempty"`
}

// A Patient is Lore as a command found it.
type Patient struct {
	Env     config.Env
	Version string
	// Engine is nil if the database could not be opened, or if Env names a remote server.
	Engine *engine.Engine
	Dir    string        // the project's worktree, if it has one
	Remote client.Status // of that server
	// Failure is why the memory or the project could not be reached.
	Failure error
}

// An exam collects the findings on one subject after another.
type exam struct {
	Patient
	loader   *config.Loader
	settings *config.Settings // the user's

	subject  string
	findings []Finding
}

// Examine runs every check that can be run.
func (p Patient) Examine(ctx context.Context) []Finding {
	x := &exam{Patient: p, loader: config.NewLoader(p.Env)}
	x.settings, _ = x.loader.For("")
	type check struct {
		subject string
		run     func(context.Context)
	}
	checks := []check{{"database", x.database}, {"server", x.server}, {"settings", x.files}, {"upstreams", x.upstreams}, {"agents", x.agents}, {"models", x.models}}
	if p.Env.BaseURL != "" { // the rest is on that machine
		checks = []check{{"server", x.remote}, {"agents", x.agents}}
	}
	for _, c := range checks {
		x.subject = c.subject
		c.run(ctx)
	}
	return x.findings
}

func (x *exam) fine(format string, args ...any) { x.found(Fine, fmt.Sprintf(format, args...), "") }

func (x *exam) found(level Level, text, mend string) {
	x.findings = append(x.findings, Finding{x.subject, level, text, mend})
}

// failed notes one of Lore's own messages, many of which end in their mend, after a
// semicolon. The others get the one that is given.
func (x *exam) failed(level Level, message, mend string) {
	if text, own, found := strings.Cut(message, "; "); found {
		message, mend = text, own
	}
	x.found(level, message, mend)
}

func (x *exam) files(context.Context) {
	_, problems := x.loader.For(x.Dir)
	for _, p := range problems {
		if p.Warning {
			x.found(Warning, p.String(), "correct or remove that key, which is ignored")
		} else {
			x.found(Broken, p.String(), "correct that line; until then the last good values or the defaults hold")
		}
	}
	if len(problems) == 0 {
		x.fine("no fault in your config.json or the project's %s", config.ProjectFile)
	}
	if settings, _ := x.loader.For(x.Dir); settings.Mode != config.Full {
		x.found(Warning, fmt.Sprintf("mode is %q, so no agent is told what Lore knows", settings.Mode), `remove "mode" from config.json and `+config.ProjectFile)
	}
	if err := lorefile.Check(x.Dir); err != nil {
		x.found(Broken, err.Error(), "correct the file; `lore data sync --check` tries it again")
	}
}
