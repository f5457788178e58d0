package engine

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
)

// Health holds what is failing now, by subject, for `lore status`. Failures that
// must not stop a request end up here.
type Health struct {
	mu       sync.Mutex
	problems map[string]string
}

// maxProblems bounds the subjects, some of which are one per run.
const maxProblems = 100

// Report sets a subject's problem, or clears it if err is nil. A change is logged.
// Work that was called off has neither failed nor recovered.
func (h *Health) Report(subject string, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	before, failing := h.problems[subject]
	switch {
	case err == nil && failing:
		slog.Info("recovered", "subject", subject)
		delete(h.problems, subject)
	case err != nil && err.Error() != before:
		slog.Warn("failing", "subject", subject, "error", err)
		if h.problems == nil {
			h.problems = map[string]string{}
		}
		if failing || len(h.problems) < maxProblems {
			h.problems[subject] = err.Error()
		}
	}
}

// Failing reports whether a subject has a problem.
func (h *Health) Failing(subject string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.problems[subject] != ""
}

// Problems returns one line for each subject that is failing.
func (h *Health) Problems() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var lines []string
	for _, subject := range slices.Sorted(maps.Keys(h.problems)) {
		lines = append(lines, subject+": "+h.problems[subject])
	}
	return lines
}
