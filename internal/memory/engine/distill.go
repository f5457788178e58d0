package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/distill"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store"
)

// Distill brings every run's observations up to date with its events. The open
// stretch at a run's end gets one when it has grown to a segment.
func (e *Engine) Distill(ctx context.Context) error {
	return e.eachBehind(ctx, store.Distilling, "", func(ctx context.Context, project memory.Project) error {
		reader := overseer(project.ID)
		runs, err := e.Store.Undistilled(ctx, reader)
		if err != nil {
			return err
		}
		for _, run := range runs {
			if settings, _ := e.Settings.For(run.Dir); !settings.Distillation.Enabled {
				continue
			}
			err := guarded(func() error { return e.observe(ctx, reader, run) })
			if ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) {
				return errors.Join(ctx.Err(), err)
			}
			// One run that fails does not hold up the others.
			e.Health.Report("distilling conversation "+run.RunID[:8], err)
		}
		return e.Store.Write(ctx, project.ID, func(ctx context.Context, tx *store.Tx) error { return tx.Distilled(ctx, project.ID, project.LastSeq) })
	})
}

func (e *Engine) observe(ctx context.Context, r memory.Reader, run store.Progress) error {
	const page = 1000 // events
	start := run.Observed
	for more := true; more; {
		events, err := e.Store.Events(ctx, r, store.EventFilter{RunID: run.RunID, AfterSeq: run.Observed, Conversation: true, Limit: page})
		if err != nil {
			return err
		}
		segments, rest := distill.Segments(events)
		if more = len(events) == page; more && len(segments) == 0 {
			segments = append(segments, rest)
		}
		for _, segment := range segments {
			if err := e.addObservation(ctx, distill.Observe(segment), segment, run.Observed); err != nil {
				return err
			}
			run.Observed = segment[len(segment)-1].Seq
		}
	}
	if run.Observed == start {
		return nil
	}
	return e.condense(ctx, r, run)
}

// condense adds the next generation for each full group of a run's observations.
// The first generation stays, and can still be searched.
func (e *Engine) condense(ctx context.Context, r memory.Reader, run store.Progress) error {
	const minGroup = 4
	observations, err := e.Store.FirstGeneration(ctx, r, run.RunID, run.Condensed)
	// Those whose events have been pruned cannot be observed again, and stay as they are.
	observations = slices.DeleteFunc(observations, func(o memory.Observation) bool {
		left, err := e.Store.Events(ctx, r, store.EventFilter{RunID: o.RunID, AfterSeq: o.LastSeq - 1, UpToSeq: o.LastSeq})
		return err == nil && len(left) == 0
	})
	if err != nil || len(observations) < minGroup {
		return err
	}
	notes, bounds, err := e.notesOf(ctx, r, observations)
	if err != nil {
		return err
	}
	groups, _ := distill.Groups(notes)
	for _, group := range groups {
		covered := slices.Concat(bounds[:len(group)]...)
		if err := e.addObservation(ctx, distill.Condense(group), covered, run.Condensed); err != nil {
			return err
		}
		bounds, run.Condensed = bounds[len(group):], covered[len(covered)-1].Seq
	}
	return nil
}

func (e *Engine) eventsOf(ctx context.Context, r memory.Reader, o memory.Observation) ([]memory.Event, error) {
	events, err := e.Store.Events(ctx, r, store.EventFilter{RunID: o.RunID, AfterSeq: o.FirstSeq - 1, UpToSeq: o.LastSeq, Conversation: true})
	if err == nil && len(events) == 0 {
		err = memory.ErrNotFound
	}
	return events, err
}

// notesOf observes the events of stored observations again, and also returns those
// events without their text.
func (e *Engine) notesOf(ctx context.Context, r memory.Reader, observations []memory.Observation) (notes []*distill.Notes, covered [][]memory.Event, err error) {
	for _, o := range observations {
		events, err := e.eventsOf(ctx, r, o)
		if err != nil {
			return nil, nil, err
		}
		notes, covered = append(notes, distill.Observe(events)), append(covered, events)
		for i := range events {
			events[i].Text = ""
		}
	}
	return notes, covered, nil
}

func (e *Engine) addObservation(ctx context.Context, notes *distill.Notes, events []memory.Event, from int64) error {
	last := events[len(events)-1]
	o := memory.Observation{
		ID: memory.NewID(), ProjectID: last.ProjectID, RunID: last.RunID, Generation: notes.Generation, Digest: notes.Digest,
		Text: notes.String(), Tags: strings.Join(notes.Tags, " "), FirstSeq: events[0].Seq, LastSeq: last.Seq, Time: last.Time,
	}
	var scopes []string
	trust := memory.Normal
	for _, event := range events {
		if scopes = append(scopes, event.Scopes...); event.Trust != memory.Normal {
			trust = event.Trust
		}
	}
	terms := new(recall.Analyzer).Index(o.Text)
	return e.Store.Write(ctx, o.ProjectID, func(ctx context.Context, tx *store.Tx) error {
		return tx.AddObservation(ctx, o, from, trust, scopes, terms)
	})
}
