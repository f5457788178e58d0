package engine

import (
	"cmp"

	"github.com/lore/lore/internal/memory/entity"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store"
)

// A searcher puts the queries that come of one question to its sources.
type searcher struct {
	Question
	sources []source
	ranking recall.Ranking
}

// ask searches each source with each need in turn, until it has enough.
func (s *searcher) ask(q recall.Query, weight float64, needs ...store.Need) error {
	if len(q.Phrase) == 1 {
		needs = []store.Need{store.Phrase}
	}
	terms := [...][]string{store.Phrase: q.Phrase, store.AllTerms: q.Keywords, store.AnyTerm: q.Any}
	strictness := [...]float64{store.Phrase: 1, store.AllTerms: 0.5, store.AnyTerm: 0}
	for _, search := range s.sources {
		for _, need := range needs {
			found, err := search(store.Search{Need: need, Terms: terms[need], Root: s.Root, Limit: 3 * s.Limit}) // some will be copies of each other
			if err != nil {
				return err
			}
			if s.ranking.Add(q, found, strictness[need], weight); s.Limit > 0 && len(found) >= 2*s.Limit {
				break
			}
		}
	}
	return nil
}

// widen adds the entities that the question names, and what is found by their other
// names and by those of their relations.
func (s *searcher) widen(named []entity.Entity) (err error) {
	aliases, relations := 6, 6 // how many more names are searched for
	for _, e := range named {
		asked, rest, _ := e.In(s.Query)
		alone := len(recall.Parse(asked+" "+rest).Keywords) == len(recall.Parse(asked).Keywords)
		if s.wantsKnowledge() {
			s.ranking.AddNamed(recall.OfEntity(e), alone)
		}
		// A name by itself answers only part of a question that says more.
		instead := func(name string, weight float64) error {
			words := entity.Words(name)
			if alone {
				return s.ask(recall.Parse(words), weight, store.Phrase)
			}
			return cmp.Or(s.ask(recall.Parse(words+" "+rest), weight, store.AllTerms), s.ask(recall.Parse(words), weight/2, store.Phrase))
		}
		for _, name := range e.Names {
			if name != asked && aliases > 0 && err == nil {
				aliases, err = aliases-1, instead(name, recall.AliasWeight)
			}
		}
		for _, name := range e.Related {
			if relations > 0 && err == nil {
				relations, err = relations-1, instead(name, recall.RelationWeight)
			}
		}
	}
	return err
}
