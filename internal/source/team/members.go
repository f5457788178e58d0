package team

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"filippo.io/age"

	"github.com/lore/lore/internal/memory/engine"
)

// welcomeSize is the most plaintext in one welcome, which then fits in a record.
const welcomeSize = 2 * maxContent

var errHasTeam = errors.New("this project has a team already; `lore team leave` ends that")

var errLastAdmin = errors.New("you are the team's only admin, and without one nobody can invite or remove; " +
	"first have another join with `lore team invite NAME --admin` (a member must be removed and leave before that), " +
	"or if the team is over, run `lore team leave --force`")

func cleanName(name string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), engine.TeammateSuffix)
}

// Found starts a team for the actor's project, with this machine as its admin, and then
// calls use.
func (t *Teams) Found(ctx context.Context, a engine.Actor, relay Relay, name string, use func(*Session) error) error {
	relay, err := relay.clean()
	if name = cleanName(name); err != nil || checkName(name) != nil {
		return cmp.Or(err, checkName(name))
	}
	envelope, err := age.GenerateHybridIdentity()
	if err != nil {
		return err
	}
	keys, err := newKeyring(access{Relay: relay, Team: hex.EncodeToString(newSeed()[:16]), Envelope: envelope.String()})
	if err != nil {
		return err
	}
	return t.session(ctx, a, func(s *Session) error {
		if s.keys != nil {
			return errHasTeam
		}
		if err = s.begin(ctx, keys, newRoll(keys.Team)); err == nil {
			err = s.add(ctx, record{Kind: kindFound, Name: name, Recipient: keys.self().Recipient})
		}
		if err != nil {
			return errors.Join(err, s.forget(ctx))
		}
		return use(s)
	})
}

// Invite returns an invitation, which replaces an unused one for the name. It holds
// relayKey, or else this machine's key to the relay.
func (s *Session) Invite(ctx context.Context, name string, terms Terms, relayKey string) (string, error) {
	i := invitation{access: s.keys.access, Ticket: newSeed()}
	i.Relay.Key = cmp.Or(strings.TrimSpace(relayKey), i.Relay.Key)
	if err := s.add(ctx, record{Kind: kindInvite, Name: cleanName(name), Key: publicKey(ed25519.NewKeyFromSeed(i.Ticket)), Terms: terms}); err != nil {
		return "", err
	}
	i.Log = s.Head
	return i.encode(), nil
}

// Join uses an invitation for the actor's project, and then calls use. relayURL, unless
// it is empty, is where this machine reaches the relay.
func (t *Teams) Join(ctx context.Context, a engine.Actor, text, relayURL string, use func(*Session) error) error {
	i, err := parseInvitation(text)
	if err != nil {
		return err
	}
	if i.Relay, err = (Relay{cmp.Or(relayURL, i.Relay.URL), i.Relay.Key}).clean(); err != nil {
		return err
	}
	keys, err := newKeyring(i.access)
	if err != nil {
		return fmt.Errorf("the invitation: %w", err)
	}
	keys.Ticket = i.Ticket
	return t.session(ctx, a, func(s *Session) error {
		if s.keys != nil {
			return errHasTeam
		}
		if err := s.enter(ctx, keys, i.Log); err != nil {
			return err
		}
		// After any other failure the record may have arrived, so the keys stay.
		if err := s.Sync(ctx); errors.Is(err, ErrRemoved) {
			return errors.Join(errSpent, s.forget(ctx))
		} else if err != nil {
			return fmt.Errorf("%w; `lore team sync` finishes joining", err)
		}
		return use(s)
	})
}

// enter stores keys, once the log has proved to be the invitation's and that to be open.
// The session goes on from the very records that proved it.
func (s *Session) enter(ctx context.Context, keys *keyring, invited Checkpoint) error {
	l := newRoll(keys.Team)
	tail := l.Head
	var withdrawals []engine.TeamChange
	err := keys.walk(ctx, func(encoded string) {
		r, signed := decode(encoded, keys.envelope)
		if l.advance(&tail, encoded, r, signed) {
			if signer, _ := l.apply(r); r.Kind == kindWithdraw {
				withdrawals = append(withdrawals, engine.TeamChange{Author: signer, Entry: keys.entryName(r.Entry)})
			}
		}
	}, invited)
	switch m := l.holder(publicKey(ed25519.NewKeyFromSeed(keys.Ticket))); {
	case err != nil:
		return err
	case m == nil:
		return errSpent
	case time.Now().After(m.Expires):
		return errors.New("the invitation has expired; ask for a new one")
	}
	// Someone who comes back may hold what was withdrawn while they were away.
	var missed []engine.TeamChange
	for _, c := range withdrawals {
		if sources, err := s.teams.engine.Store.TeamSources(ctx, s.actor.Project.ID, c.Entry); err != nil {
			return err
		} else if len(sources) > 0 {
			missed = append(missed, c)
		}
	}
	return s.begin(ctx, keys, l, missed...)
}

// invited reports whether this machine's invitation is still open.
func (s *Session) invited() bool {
	return s.keys.Ticket != nil && s.holder(publicKey(ed25519.NewKeyFromSeed(s.keys.Ticket))) != nil
}

// joining returns the record that uses this machine's invitation, if that is still open.
func (s *Session) joining() (*record, error) {
	if !s.invited() {
		return nil, ErrRemoved
	}
	self := s.keys.self()
	return &record{Kind: kindJoin, Key: self.Key, Recipient: self.Recipient}, nil
}

// due reports whether any member's Lore should let someone in. It goes by that member's
// clock, since the newcomer's and the relay's prove nothing.
func (m *member) due(now time.Time) bool {
	return m.Stage == Joining && (m.Handed > 0 || !m.Confirm && now.Before(m.Expires))
}

// newcomer returns someone who is due to be let in, or nil.
func (l *roll) newcomer() *member {
	return l.find(func(m *member) bool { return m.due(time.Now()) })
}

// Confirm lets in a newcomer who has a fingerprint, also after the invitation has expired.
func (s *Session) Confirm(ctx context.Context, name, fingerprint string) error {
	name, before := cleanName(name), s.appended
	bare := strings.NewReplacer("-", "", " ", "").Replace
	return s.drive(ctx, func() (*record, error) {
		switch m, me := s.named(name), s.me(); {
		case s.appended > before && (m == nil || m.Stage != Joining):
			return nil, nil
		case me == nil:
			return nil, ErrRemoved
		case !me.Admin:
			return nil, me.must("confirm a newcomer")
		case m == nil || m.Stage != Joining:
			return nil, fmt.Errorf("%q is not waiting to be let in", name)
		case !strings.EqualFold(bare(fingerprint), bare(m.fingerprint())):
			return nil, fmt.Errorf("whoever used %[1]s's invitation has another fingerprint; unless it is mistyped, run `lore team remove %[1]s` and invite them again", name)
		default:
			if r, err := s.outgoing(ctx); r != nil || err != nil {
				return r, err
			}
			return s.welcome(ctx, m)
		}
	})
}

// welcome returns the record that hands a newcomer the next of the current entries. Their
// text comes from the log, as it was approved, and never from this machine's memory.
func (s *Session) welcome(ctx context.Context, m *member) (*record, error) {
	entries := s.since(m.Handed)
	texts, err := s.gather(ctx, entries)
	if err != nil {
		return nil, err
	}
	r := &record{Kind: kindWelcome, Name: m.Name, Through: s.tail.Position}
	handed, size := [][]byte{}, 0
	for _, e := range entries {
		if size += len(texts[e.Digest]); size > welcomeSize || len(handed) == batch {
			r.Through = e.At - 1
			break
		} else if texts[e.Digest] != nil {
			handed = append(handed, texts[e.Digest])
		}
	}
	recipient, err := age.ParseX25519Recipient(m.Recipient)
	if err != nil {
		return nil, err
	}
	list, _ := json.Marshal(handed)
	r.Sealed, err = seal(list, recipient)
	return r, err
}

// gather returns the plaintexts of the entries that this machine could read, by digest.
func (s *Session) gather(ctx context.Context, entries []*entry) (map[string][]byte, error) {
	if s.texts == nil {
		s.texts = map[string][]byte{}
	}
	wanted := map[string]bool{}
	for _, e := range entries {
		if e.Fact != "" && s.texts[e.Digest] == nil {
			wanted[e.Digest] = true
		}
	}
	if len(wanted) == 0 {
		return s.texts, nil
	}
	return s.texts, s.alarm(ctx, s.keys.walk(ctx, func(encoded string) {
		r, _ := decode(encoded, s.keys.envelope) // the digest vouches for what it holds
		for _, plaintext := range s.plaintexts(r) {
			if d := digest(plaintext); wanted[d] {
				s.texts[d] = plaintext
			}
		}
	}, s.Head))
}

// Remove takes someone out of the team, or cancels their invitation.
func (s *Session) Remove(ctx context.Context, name string) error {
	if me := s.me(); me != nil && me.Name == cleanName(name) {
		return errors.New("to remove yourself, run `lore team leave`")
	}
	return s.add(ctx, record{Kind: kindRemove, Name: cleanName(name)})
}

// Leave deletes this machine's keys to the team. If the team cannot be told, it leaves all
// the same, and untold says why. Only force lets the last admin leave other members behind.
func (s *Session) Leave(ctx context.Context, force bool) (untold, err error) {
	if s.me() != nil {
		untold = s.drive(ctx, func() (*record, error) {
			if me := s.me(); me != nil && (force || !s.needs(me)) {
				return &record{Kind: kindRemove, Name: me.Name}, nil
			}
			return nil, nil
		})
	}
	if me := s.me(); me != nil && !force && s.needs(me) {
		return nil, errors.Join(errLastAdmin, untold)
	}
	return untold, s.forget(ctx)
}

// needs reports whether a member's going would leave the others without an admin.
func (l *roll) needs(m *member) bool {
	other := func(o *member) bool { return o != m && o.Stage == Active }
	return m.Admin && l.find(other) != nil && l.find(func(o *member) bool { return other(o) && o.Admin }) == nil
}

// Move has this machine use another address or key for the relay, if the log there is the
// one that it has read. An empty key keeps the last, at the same address only.
func (s *Session) Move(ctx context.Context, to Relay) error {
	to, err := to.clean()
	if err != nil {
		return err
	}
	if to.URL == s.keys.Relay.URL {
		to.Key = cmp.Or(to.Key, s.keys.Relay.Key)
	}
	moved := *s.keys
	moved.Relay = to
	if err := moved.walk(ctx, func(string) {}, s.Head); err != nil {
		return err
	}
	s.keys = &moved
	return moved.write(s.keyFile())
}
