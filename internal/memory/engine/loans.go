package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store"
)

const (
	// maxLenders keeps one search within the indexes that the store holds at a time.
	maxLenders = 48
	// maxLoans is how many facts of other projects one search or delta brings.
	maxLoans = 3
)

// shares reports whether the settings in all of the folders take part in crossProject.
func (e *Engine) shares(dirs ...string) bool {
	return !slices.ContainsFunc(dirs, func(dir string) bool {
		s, _ := e.Settings.For(dir)
		return !s.CrossProject || !s.Knowledge.Enabled || s.Mode == config.Off
	})
}

func (e *Engine) mayBorrow(a Actor) bool {
	return a.Local && a.Project.Kind == memory.Shared && e.shares(a.Dir, a.Project.Path)
}

// lenders returns the projects that lend to the actor.
func (e *Engine) lenders(ctx context.Context, a Actor) (lenders []memory.Project, err error) {
	if !e.mayBorrow(a) {
		return nil, nil
	}
	projects, err := e.Store.Lenders(ctx)
	for _, p := range projects {
		if p.ID == a.Project.ID || len(lenders) == maxLenders || !e.shares(p.Path) {
			continue
		}
		if own, err := e.Store.OwnersOwn(ctx, p.ID, Owner); err != nil {
			return nil, err
		} else if own {
			lenders = append(lenders, p)
		}
	}
	return lenders, err
}

// borrow returns the few facts of other projects that clearly bear on a query, best
// first, unless the actor's project has its own word on the same thing.
func (e *Engine) borrow(ctx context.Context, a Actor, q recall.Query) (loans []memory.Loan, err error) {
	lenders, err := e.lenders(ctx, a)
	if len(lenders) == 0 {
		return nil, err
	}
	search := store.Search{Terms: q.Any, Limit: 4 * maxLoans}
	own, err := e.Store.SearchFacts(ctx, a.Reader(), search, store.FactFilter{})
	if err != nil {
		return nil, err
	}
	keys := map[string]bool{}
	for _, f := range own {
		keys[f.Key] = true
	}
	for _, p := range lenders {
		facts, err := e.Store.SearchFacts(ctx, store.Borrower(p.ID), search, store.FactFilter{Learned: true, Fresh: true})
		if err != nil {
			return nil, err
		}
		for _, f := range facts {
			if !keys[f.Key] && q.BearsOn(f.Text()) && e.shares(f.Dir) {
				f.Score = q.Passage(f.Text()).Coverage // the scores of two indexes do not compare
				loans, keys[f.Key] = append(loans, memory.Loan{Fact: f, Lender: p.Name}), true
			}
		}
	}
	slices.SortStableFunc(loans, func(a, b memory.Loan) int { return cmp.Compare(b.Score, a.Score) })
	return loans[:min(len(loans), maxLoans)], nil
}

// fetchLoan returns the fact of another project whose id starts with id.
func (e *Engine) fetchLoan(ctx context.Context, a Actor, id string) (recall.Result, error) {
	lenders, err := e.lenders(ctx, a)
	for _, p := range lenders {
		f, err := e.Store.Fact(ctx, store.Borrower(p.ID), id)
		if err != nil {
			continue
		}
		if gone, err := e.Withdrawn(ctx, a, []string{memory.LoanID(f)}); err != nil || !gone {
			return recall.OfLoan(memory.Loan{Fact: f, Lender: p.Name}), err
		}
	}
	return recall.Result{}, cmp.Or(err, memory.ErrNotFound)
}

// Withdrawn reports whether the actor may no longer be shown one of the loans, given
// by their LoanIDs. With none it costs nothing.
func (e *Engine) Withdrawn(ctx context.Context, a Actor, loans []string) (bool, error) {
	if len(loans) == 0 || !e.mayBorrow(a) {
		return len(loans) > 0, nil
	}
	byLender := map[string][]string{}
	for _, loan := range slices.Compact(slices.Sorted(slices.Values(loans))) {
		lender, id, _ := memory.SplitLoan(loan)
		byLender[lender] = append(byLender[lender], strings.TrimPrefix(id, memory.FactPrefix))
	}
	for lender, ids := range byLender {
		p, err := e.Store.Project(ctx, lender)
		if err != nil {
			return false, err
		}
		facts, err := e.Store.Lent(ctx, lender, ids)
		if err != nil {
			return false, err
		}
		dirs := []string{p.Path}
		for _, f := range facts {
			dirs = append(dirs, f.Dir)
		}
		if len(facts) < len(ids) || !e.shares(slices.Compact(dirs)...) {
			return true, nil
		}
	}
	return false, nil
}
