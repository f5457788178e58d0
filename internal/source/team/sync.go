package team

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/memory/engine"
)

const (
	// maxRaces is how often in a row others may get to the log's end first.
	maxRaces = 20
	// batch is the number of changes that ends a transaction, and of entries in a welcome.
	// Each takes milliseconds to settle, in which the project's other writes wait.
	batch = 25
)

// Sync reads what is new in the log, lets newcomers in, and sends what was approved.
func (s *Session) Sync(ctx context.Context) error {
	return s.drive(ctx, func() (*record, error) {
		switch me := s.me(); {
		case me == nil:
			return s.joining()
		case me.Stage != Active:
			return nil, nil
		}
		// What was withdrawn goes first, so that no newcomer is handed it.
		if r, err := s.outgoing(ctx); r != nil || err != nil {
			return r, err
		}
		if m := s.newcomer(); m != nil {
			return s.welcome(ctx, m)
		}
		return nil, nil
	})
}

// drive appends the records that next asks for, until that is nil. Each is made for the
// log as it then stands, and made anew if that moves on, so nothing is ever encrypted to
// someone whose removal comes before it.
func (s *Session) drive(ctx context.Context, next func() (*record, error)) error {
	if err := s.pull(ctx); err != nil {
		return err
	}
	for races := 0; ; {
		r, err := next()
		if r == nil || err != nil {
			return err
		}
		switch err := s.push(ctx, *r); {
		case err == nil:
			races = 0
			continue
		case !errors.Is(err, client.ErrVersionConflict) || races == maxRaces:
			return err
		}
		races++
		time.Sleep(rand.N(time.Duration(races) * 5 * time.Millisecond))
		if err := s.pull(ctx); err != nil {
			return err
		}
	}
}

// add appends one record.
func (s *Session) add(ctx context.Context, r record) error {
	before := s.appended
	return s.drive(ctx, func() (*record, error) {
		if s.appended > before {
			return nil, nil
		}
		return &r, nil
	})
}

// push appends a record after the tail, and then takes it as any other. A relay that only
// pretends to have stored it is found out by the next pull.
func (s *Session) push(ctx context.Context, r record) error {
	signer := s.keys.signer
	if r.Kind == kindJoin {
		signer = ed25519.NewKeyFromSeed(s.keys.Ticket)
	}
	r.After, r.Signer = s.tail, publicKey(signer)
	if err := cmp.Or(s.unsaved, s.allows(r)); err != nil {
		return err
	}
	encoded, err := r.encode(signer, s.keys.envelope)
	if err != nil {
		return err
	}
	if err := s.keys.Relay.client().Relay(ctx, s.keys.Team, client.RelayRecord{Position: s.tail.Position + 1, Data: encoded}); err != nil {
		return s.keys.Relay.explain(err)
	}
	if s.appended++; r.Kind == kindShare || r.Kind == kindWithdraw {
		s.Report.Sent++
	}
	if r.Kind == kindShare {
		s.Outbox = s.Outbox[1:] // an approval is good for one record
	}
	return s.take(ctx, []string{encoded})
}

// pull reads the log to its end.
func (s *Session) pull(ctx context.Context) error {
	s.tail = s.Head
	return s.alarm(ctx, s.keys.read(ctx, s.Head.Position, func(records []string) error { return s.take(ctx, records) }))
}

// alarm keeps a sign of a dishonest relay for the person to see, and returns err.
func (s *Session) alarm(ctx context.Context, err error) error {
	if errors.Is(err, ErrDiverged) && s.Alarm != err.Error() {
		s.Alarm = err.Error()
		return errors.Join(err, s.save(ctx, engine.TeamChange{News: s.Alarm}))
	}
	return err
}

// Expect returns ErrDiverged unless the log that this machine has read leads through a
// teammate's checkpoint. If it does, the alarm is over.
func (s *Session) Expect(ctx context.Context, theirs Checkpoint) error {
	if err := s.pull(ctx); err != nil {
		return err
	}
	if theirs.Position > s.Head.Position {
		return s.alarm(ctx, fmt.Errorf("%w: this machine was shown %d records, and the checkpoint is at %d", ErrDiverged, s.Head.Position, theirs.Position))
	}
	if err := s.keys.walk(ctx, func(string) {}, s.Head, theirs); err != nil {
		return s.alarm(ctx, err)
	}
	s.Alarm = ""
	return s.save(ctx)
}

// take applies the records that follow the tail, up to one that shows the log to be false.
func (s *Session) take(ctx context.Context, records []string) (err error) {
	var changes []engine.TeamChange
	before := s.Head
	for _, encoded := range records {
		r, signed := decode(encoded, s.keys.envelope)
		if signed {
			if err = s.witness(r, s.tail); err != nil {
				break
			}
		}
		if s.advance(&s.tail, encoded, r, signed) {
			changes = append(changes, s.accept(r)...)
		}
		if len(changes) >= batch {
			if err := s.save(ctx, changes...); err != nil {
				return err
			}
			changes, before = nil, s.Head
		}
	}
	if s.Head != before {
		err = cmp.Or(s.save(ctx, changes...), err)
	}
	return err
}

// accept applies a good record, and returns what it means for the memory.
func (s *Session) accept(r record) (changes []engine.TeamChange) {
	own, me, before := r.Signer.Equal(publicKey(s.keys.signer)), s.me(), s.Entries[r.Entry]
	signer, news := s.apply(r)
	if news != "" {
		changes = append(changes, engine.TeamChange{Author: signer, News: news})
	}
	switch {
	case r.Kind == kindWithdraw && (me != nil || s.invited()):
		changes = append(changes, engine.TeamChange{Author: signer, Entry: s.keys.entryName(r.Entry), Own: own || before.Own})
	case me == nil: // a newcomer has yet to be handed anything, and one who was removed keeps it all
	case r.Kind == kindShare:
		for _, plaintext := range s.plaintexts(r) {
			changes = append(changes, s.learn(s.Entries[cmp.Or(r.Entry, s.Head.Position)], plaintext, own)...)
		}
	case r.Kind == kindWelcome && r.Name == me.Name:
		handed := map[string][]byte{}
		for _, plaintext := range s.plaintexts(r) {
			handed[digest(plaintext)] = plaintext
		}
		for _, e := range s.since(0) {
			for _, c := range s.learn(e, handed[e.Digest], e.Author == me.Name) {
				c.Handed = true
				changes = append(changes, c)
			}
		}
	}
	return changes
}

// plaintexts returns the entries in a record that this machine can decrypt.
func (s *Session) plaintexts(r record) (list [][]byte) {
	data, err := unseal(r.Sealed, s.keys.identity)
	if err == nil && r.Kind == kindShare {
		return [][]byte{data}
	} else if err != nil || json.Unmarshal(data, &list) != nil {
		return nil
	}
	return list
}

// learn reads an entry's plaintext, if that is what its author signed.
func (s *Session) learn(e *entry, plaintext []byte, own bool) []engine.TeamChange {
	var c content
	if e.Fact != "" || len(plaintext) > maxContent || digest(plaintext) != e.Digest || json.Unmarshal(plaintext, &c) != nil || c.ID == "" || len(c.ID) > engine.MaxName {
		return nil
	}
	c.Aliases = c.Aliases[:min(len(c.Aliases), maxMembers)]
	if e.Fact, e.Wording, e.Own = c.ID, wording(c.TeamFact), own; own { // the relay's answer may have been lost
		s.Outbox = slices.DeleteFunc(s.Outbox, func(d decision) bool { return d.Fact == e.Fact && d.Wording == e.Wording })
	}
	return []engine.TeamChange{{Author: e.Author, Entry: s.keys.entryName(e.ID), Fact: &c.TeamFact, Own: own}}
}

// entryName tells an entry from those of any team that the project had before. It does not
// give the log's id away.
func (a access) entryName(id int64) string {
	return fmt.Sprintf("%s/%d", digest([]byte(a.Team))[:12], id)
}
