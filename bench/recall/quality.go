package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/client"
)

// Questions that no conversation between friends is likely to answer. They are model-written.
//
//go:embed unanswerable.txt
var unanswerable string

// told is how much Lore is told of each turn besides its text. Lore has no switch for a
// signal, so one is left out by withholding what it rests on.
type told int

const (
	textAlone told = iota // each turn in a run of its own, by one agent, now
	order                 // a run for each session
	speakers
	dates
)

type step struct {
	name, part string
	told       told
	pipeline   pipeline
}

var steps = []step{
	{"Lore, turns apart", "words", textAlone, words},
	{"+ neighbours", "words", order, words},
	{"+ speakers", "words", speakers, words},
	{"+ dates: **no model**", "words", dates, words},
	{"+ vectors: **the default**", "vectors", dates, vectors},
	{"+ reranker", "reranker", dates, reranker},
}

func (b bench) quality(ctx context.Context, conversations []conversation) error {
	if slices.Equal(b.parts, []string{"speed"}) {
		return nil
	}
	table := rig.Table{Title: "What recall finds", Columns: []string{
		"Search", "Recall@10", "Multi-hop", "Temporal", "Open", "Single-hop", "MRR", "Nothing returned", "Nothing, when there is no answer",
	}}
	base, err := scorePlain(ctx, conversations)
	if err != nil {
		return err
	}
	table.Add(append(append([]any{"Plain FTS5"}, base.cells()...), "")...)
	table.Method = fmt.Sprintf("%d questions on %d conversations of LoCoMo.", int(base.questions[0]), len(conversations))

	l, err := b.install()
	if err != nil {
		return err
	}
	defer l.Kill()
	seqs := map[string]map[int64]int{} // of each project's turns
	for _, step := range steps {
		if !slices.Contains(b.parts, step.part) {
			continue
		}
		if err := b.use(ctx, l, step.pipeline); err != nil {
			return err
		}
		var s score
		var refused, asked int
		for _, c := range conversations {
			project := fmt.Sprint(c.name, "-", step.told)
			lore := clientOf(l, project)
			if seqs[project] == nil {
				seqs[project], err = tell(ctx, lore, c, step.told)
			}
			if err := errors.Join(err, settle(ctx, l, lore, project, step.pipeline)); err != nil {
				return err
			}
			for _, q := range c.questions {
				results, err := search(ctx, lore, step.pipeline, q.text)
				if s.add(q, turnsOf(results, seqs[project])); err != nil {
					return err
				}
			}
			for q := range strings.Lines(unanswerable) {
				results, err := search(ctx, lore, step.pipeline, q)
				if asked++; err != nil {
					return err
				} else if len(results) == 0 {
					refused++
				}
			}
		}
		table.Add(append(append([]any{step.name}, s.cells()...), rig.Percent(refused, asked))...)
	}
	fmt.Print(&table)
	return nil
}

func scorePlain(ctx context.Context, conversations []conversation) (s score, err error) {
	for _, c := range conversations {
		var texts []string
		for _, t := range c.turns {
			texts = append(texts, t.speaker+": "+t.text)
		}
		index, err := newPlain(ctx, texts)
		for i := 0; err == nil && i < len(c.questions); i++ {
			var found []int
			found, err = index.search(ctx, c.questions[i].text)
			s.add(c.questions[i], found)
		}
		if err := errors.Join(err, index.Close()); err != nil {
			return s, err
		}
	}
	return s, nil
}

// tell writes a conversation, and returns the turn at each seq.
func tell(ctx context.Context, lore *client.Client, c conversation, what told) (map[int64]int, error) {
	seqs := map[int64]int{}
	var run client.Run
	for i, t := range c.turns {
		var err error
		if what < order || i == 0 || t.session != c.turns[i-1].session {
			if run, err = lore.CreateRun(ctx, ""); err != nil {
				return nil, err
			}
		}
		write := client.Write{AgentID: "somebody", RunID: run.RunID, Payload: client.Message("user", t.text)}
		if what >= speakers {
			write.AgentID = t.speaker
		}
		if what >= dates {
			write.OccurredAt = t.time
		}
		receipt, err := lore.Write(ctx, write)
		if seqs[receipt.Seq] = i; err != nil {
			return nil, err
		}
	}
	return seqs, nil
}

// settle waits for the background work.
func settle(ctx context.Context, l *rig.Lore, lore *client.Client, project string, p pipeline) error {
	err := l.Ask(ctx, nil, "--project", project, "data", "list", "distillations")
	for err == nil && p >= vectors {
		var status client.Status
		if status, err = lore.Status(ctx); status.EmbeddedSeq == status.LastSeq {
			break
		} else if status.WhyLexical != "" {
			return errors.New(status.WhyLexical)
		}
		time.Sleep(100 * time.Millisecond)
	}
	return err
}

// turnsOf counts a result that is no turn, such as an observation, as a miss.
func turnsOf(results []client.Result, seqs map[int64]int) (turns []int) {
	for _, r := range results {
		if turn, ok := seqs[r.Seq]; ok && r.Kind == "event" {
			turns = append(turns, turn)
		} else {
			turns = append(turns, -1)
		}
	}
	return turns
}
