package team

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

const (
	// maxContent is the size of the largest entry, as JSON, and maxFact that of the fact
	// in it, which leaves room for the aliases.
	maxContent = maxFact + 16<<10
	maxFact    = 128 << 10
)

// content is an entry's plaintext.
type content struct {
	engine.TeamFact
	// Salt keeps the digest from confirming a guess at the text.
	Salt string `json:"salt"`
}

// A decision is a person's approval of one wording of a fact, or else their wish to
// withdraw it.
type decision struct {
	Fact    string `json:"fact"`
	Wording string `json:"wording,omitzero"`
	Dir     string `json:"dir,omitzero"` // the worktree, if only that has the wording
	// Entries are those to withdraw, besides this member's own.
	Entries []int64 `json:"entries,omitzero"`
}

func told(f memory.Fact) engine.TeamFact {
	return engine.TeamFact{ID: f.ID, Statement: f.Statement, Claim: f.Claim, Kind: f.Kind}
}

// wording is a hash of all of a fact that a person approves.
func wording(f engine.TeamFact) string {
	f.Aliases = nil
	text, _ := json.Marshal(f)
	return memory.HashOf(string(text)).String()
}

func (s *Session) decide(d decision) {
	s.Outbox = append(slices.DeleteFunc(s.Outbox, func(old decision) bool { return old.Fact == d.Fact }), d)
}

// Approve has the next sync share facts, in exactly these words. They are what the person
// was shown, from Engine.Shareable.
func (s *Session) Approve(ctx context.Context, facts ...memory.Fact) error {
	if s.me() == nil && !s.invited() {
		return ErrRemoved
	}
	for _, f := range facts {
		if text, _ := json.Marshal(told(f)); len(text) > maxFact {
			return fmt.Errorf("%s has %d bytes as JSON, and an entry at most %d", memory.ShortID(memory.FactPrefix+f.ID), len(text), maxFact)
		}
	}
	for _, f := range facts {
		s.decide(decision{Fact: f.ID, Wording: wording(told(f)), Dir: f.Worktree})
	}
	return s.save(ctx)
}

// Unshare has the next sync withdraw facts, by their ids in the Status: this member's
// entries of them, or where there is none, for an admin, the teammates'.
func (s *Session) Unshare(ctx context.Context, ids ...string) error {
	listed, err := s.list(ctx)
	me := s.me()
	if err != nil {
		return err
	} else if me == nil {
		return ErrRemoved
	}
	var decisions []decision
	for _, given := range ids {
		_, id := memory.SplitID(given)
		matches := slices.DeleteFunc(slices.Clone(listed), func(e Entry) bool { return id == "" || !strings.HasPrefix(e.ID, id) })
		switch own := slices.DeleteFunc(slices.Clone(matches), func(e Entry) bool { return e.Author != me.Name }); {
		case len(matches) == 0:
			return fmt.Errorf("%q is not shared; `lore team status` shows what is", given)
		case slices.ContainsFunc(matches, func(e Entry) bool { return e.ID != matches[0].ID }):
			return fmt.Errorf("more than one shared fact has an id that starts with %q", given)
		case len(own) > 0:
			matches = own
		case !me.Admin:
			return fmt.Errorf("%s shared %s, so only they or an admin may withdraw it; `lore data delete knowledge` erases it here", matches[0].Author, given)
		}
		d := decision{Fact: matches[0].ID}
		for _, e := range matches {
			d.Entries = append(d.Entries, e.entry)
		}
		decisions = append(decisions, d)
	}
	for _, d := range decisions {
		s.decide(d)
	}
	return s.save(ctx)
}

// Waiting counts the decisions that the log does not show yet.
func (s *Session) Waiting() int { return len(s.Outbox) }

// outgoing returns the record for the first decision that needs one, and drops those
// before it.
func (s *Session) outgoing(ctx context.Context) (r *record, err error) {
	before := len(s.Outbox)
	for len(s.Outbox) > 0 {
		if r, err = s.carryOut(ctx, s.Outbox[0]); r != nil || err != nil {
			break
		}
		s.Outbox = s.Outbox[1:]
	}
	if len(s.Outbox) < before {
		err = errors.Join(err, s.save(ctx))
	}
	return r, err
}

// mine returns this member's entry of a fact, or nil.
func (s *Session) mine(fact string) *entry {
	me := s.me()
	for _, e := range s.Entries {
		if me != nil && e.Author == me.Name && e.Fact == fact {
			return e
		}
	}
	return nil
}

func (s *Session) carryOut(ctx context.Context, d decision) (*record, error) {
	r, mine := &record{Kind: kindShare}, s.mine(d.Fact)
	if mine != nil {
		r.Entry = mine.ID
	}
	if d.Wording == "" {
		for _, id := range append([]int64{r.Entry}, d.Entries...) {
			if s.Entries[id] != nil {
				return &record{Kind: kindWithdraw, Entry: id}, nil
			}
		}
		return nil, nil
	}
	f, found, err := s.approved(ctx, d)
	if err != nil || !found {
		return nil, err
	}
	c := content{TeamFact: told(f), Salt: rand.Text()}
	if c.Aliases, err = s.teams.engine.Store.Aliases(ctx, f); err != nil {
		return nil, err
	}
	c.Aliases = c.Aliases[:min(len(c.Aliases), maxMembers)]
	var recipients []age.Recipient
	for _, m := range s.Members {
		if m.Stage == Active {
			recipient, err := age.ParseX25519Recipient(m.Recipient)
			if err != nil {
				return nil, err
			}
			recipients = append(recipients, recipient)
		}
	}
	plaintext, _ := json.Marshal(c)
	r.Digest = digest(plaintext)
	r.Sealed, err = seal(plaintext, recipients...)
	return r, err
}

// approved returns the version of a fact that has the approved words, unless that has been
// erased or rejected since.
func (s *Session) approved(ctx context.Context, d decision) (_ memory.Fact, found bool, err error) {
	versions, err := s.teams.engine.Store.Versions(ctx, memory.Reader{Project: s.actor.Project.ID, Dir: d.Dir}, d.Fact)
	for _, f := range slices.Backward(versions) {
		if f.Review == memory.Rejected {
			break
		} else if wording(told(f)) == d.Wording {
			return f, true, nil
		}
	}
	return memory.Fact{}, false, err
}
