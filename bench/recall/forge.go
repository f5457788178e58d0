package main

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/model/embed"
)

// A forge makes synthetic vectors, since a million real ones take hours: each is that of
// one of some real turns, with noise. Questions are embedded by the real model.
type forge struct {
	model  string
	seeds  [][]float32
	random *rand.Rand
}

func newForge(ctx context.Context, o options, turns []turn) (f *forge, err error) {
	const samples = 300
	spec := embed.Spec{Model: o.embedder}
	embedder, err := embed.Open(spec, o.models)
	if err != nil {
		return nil, err
	}
	var texts []string
	for i := range samples {
		texts = append(texts, turns[i*len(turns)/samples].text)
	}
	f = &forge{model: spec.ID(), random: rand.New(rand.NewPCG(1, 1))} //nolint:gosec // it is to repeat
	f.seeds, err = embedder.Passages(ctx, texts...)
	return f, errors.Join(err, embedder.Close())
}

func (f *forge) vector() memory.Vector {
	seed := f.seeds[f.random.IntN(len(f.seeds))]
	noisy := make([]float32, len(seed))
	for i, x := range seed {
		noisy[i] = x + (f.random.Float32()-0.5)/10
	}
	return memory.Quantise(noisy)
}

// embed gives a vector to each message that has none, in the file or else at the URL.
func (f *forge) embed(ctx context.Context, file, url string) (err error) {
	var s *store.Store
	if url != "" {
		s, err = store.OpenPostgres(ctx, url)
	} else {
		s, err = store.Open(ctx, file)
	}
	if err != nil {
		return err
	}
	projects, err := s.Projects(ctx)
	for _, p := range projects {
		for behind := true; behind && err == nil; {
			err = s.Write(ctx, p.ID, func(ctx context.Context, tx *store.Tx) (err error) {
				behind, err = f.batch(ctx, tx, p.ID)
				return err
			})
		}
	}
	return errors.Join(err, s.Close())
}

func (f *forge) batch(ctx context.Context, tx *store.Tx, project string) (more bool, err error) {
	at, err := tx.Embedding(ctx, project, f.model)
	if err != nil {
		return false, err
	}
	texts, err := tx.ProseToEmbed(ctx, at, 2000)
	if err != nil {
		return false, err
	}
	at.Facts, at.Shown, at.Notes, at.Prose, at.Output = at.Ends.Revision, at.Ends.Revision, at.Ends.Notes, at.Ends.Seq, at.Ends.Seq
	var passages []store.Passage
	for _, t := range texts {
		passages, at.Prose = append(passages, store.Passage{Ref: t.Ref, Vector: f.vector()}), t.At
	}
	_, err = tx.Embed(ctx, at, store.Events, passages)
	return len(texts) > 0, err
}
