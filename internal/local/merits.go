package local

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/catalog"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/orchestrate"
	"github.com/lore/lore/internal/local/registry"
)

// merits are which models and strategies are worth using, as that was last read.
type merits struct {
	settings *config.Settings
	at       time.Time
	// best has the kinds of task at which a model beats the primary.
	best     map[registry.Task]string
	verdicts []registry.Verdict
}

func (u *Upstream) merits() merits {
	settings, _ := u.settings.For("")
	u.mu.Lock()
	defer u.mu.Unlock()
	if settings != u.known.settings || time.Since(u.known.at) > routerLifetime {
		u.known = readMerits(u.env, settings)
	}
	return u.known
}

func readMerits(env config.Env, settings *config.Settings) merits {
	m, models := merits{settings: settings, at: time.Now(), best: map[registry.Task]string{}}, catalog.New(env, settings.Local)
	scores, unread := registry.Open(env)
	verdicts, err := registry.Verdicts(env, models)
	if m.verdicts = verdicts; unread != nil || err != nil {
		slog.Warn("doing without some of what lore bench local measured", "error", errors.Join(unread, err))
	}
	// A key may mean a bill, so an extra model that has one answers only to its name.
	rivals := slices.DeleteFunc(registry.Installed(models), func(m catalog.Model) bool {
		return m.APIKey != "" && m.Name != llama.Primary && m.Name != llama.Specialist
	})
	for _, task := range registry.Tasks {
		if choice := scores.Best(task, rivals); choice.Model != llama.Primary && choice.Grounds != registry.Default && settings.Local.Orchestration.BestModel {
			m.best[task] = choice.Model
		}
	}
	return m
}

func (m merits) setting(s orchestrate.Strategy) string {
	o := m.settings.Local.Orchestration
	return map[orchestrate.Strategy]string{orchestrate.Planned: o.Plan, orchestrate.Cascade: o.Cascade, orchestrate.MapReduce: o.MapReduce}[s]
}

// on reports whether a strategy is used for a kind of task, unasked.
func (m merits) on(s orchestrate.Strategy, kind registry.Task) bool {
	if setting := m.setting(s); setting != "auto" {
		return setting == "on"
	}
	return slices.ContainsFunc(m.verdicts, func(v registry.Verdict) bool { return v.Wins && v.Strategy == string(s) && v.Task == kind })
}

// ever reports whether a strategy is on for any kind of task.
func (m merits) ever(s orchestrate.Strategy) bool {
	return m.on(s, orchestrate.Mixed) || slices.ContainsFunc(registry.Tasks, func(kind registry.Task) bool { return m.on(s, kind) })
}
