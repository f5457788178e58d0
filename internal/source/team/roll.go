package team

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"filippo.io/age"
)

// maxMembers counts invitations too. Each member adds a hundred bytes to every entry.
const maxMembers = 200

// ErrDiverged means that the relay has shown different logs to different members, or to
// one at different times. Nothing is sent or received until it shows the right one.
var ErrDiverged = errors.New("the relay's log cannot be trusted")

var errNewer = errors.New("a teammate uses a newer Lore; upgrade to go on syncing")

// A Stage is how far someone is on the way into a team.
type Stage string

// The stages.
const (
	Invited Stage = "invited"
	Joining Stage = "joining" // has used the invitation, and waits for a member's welcome
	Active  Stage = "member"
)

type member struct {
	Name      string            `json:"name"`
	Stage     Stage             `json:"stage"`
	Key       ed25519.PublicKey `json:"key"` // while invited, the invitation's
	Recipient string            `json:"recipient,omitzero"`
	Terms
	InvitedBy string `json:"invited_by,omitzero"`
	// Handed is the position up to which welcomes have covered the entries.
	Handed int64 `json:"handed,omitzero"`
}

// An entry is a shared fact that has not been withdrawn.
type entry struct {
	ID     int64  `json:"id"` // the position where it was first shared
	Author string `json:"author"`
	At     int64  `json:"at"` // the position of its last revision
	Digest string `json:"digest"`

	// These are not the log's. They are set once this machine has read the revision.
	Fact    string `json:"fact,omitzero"`
	Wording string `json:"wording,omitzero"`
	Own     bool   `json:"own,omitzero"`
}

// A roll is what a team's records add up to. Apart from an entry's last fields it is a
// function of them alone, with no clock, so all who read the same log agree on it.
type roll struct {
	Head    Checkpoint       `json:"head"` // of the last good record
	Members []*member        `json:"members"`
	Entries map[int64]*entry `json:"entries"`
	// Ignored counts the records before Head that no member had the right to write there.
	Ignored int `json:"ignored,omitzero"`
}

func newRoll(team string) roll { return roll{Head: origin(team), Entries: map[int64]*entry{}} }

// advance moves tail past the next record of the log, and if that is good, Head too.
func (l *roll) advance(tail *Checkpoint, encoded string, r record, signed bool) (good bool) {
	good = signed && r.After == *tail && l.allows(r) == nil
	if *tail = tail.next(encoded); good {
		l.Ignored += int(tail.Position - l.Head.Position - 1)
		l.Head = *tail
	}
	return good
}

func (l *roll) find(match func(*member) bool) *member {
	if i := slices.IndexFunc(l.Members, match); i >= 0 {
		return l.Members[i]
	}
	return nil
}

func (l *roll) named(name string) *member {
	return l.find(func(m *member) bool { return m.Name == name })
}

func (l *roll) holder(key ed25519.PublicKey) *member {
	return l.find(func(m *member) bool { return m.Key.Equal(key) })
}

// since lists the entries that were last revised after a position, in the log's order.
func (l *roll) since(position int64) []*entry {
	entries := slices.SortedFunc(maps.Values(l.Entries), func(a, b *entry) int { return cmp.Compare(a.At, b.At) })
	return slices.DeleteFunc(entries, func(e *entry) bool { return e.At <= position })
}

// witness returns an error if a record that was found after a checkpoint shows that the
// log must not be read further. Only a member's word counts, so that no outsider can stop
// a team. A record from before Head is a replay, and merely not allowed.
func (l *roll) witness(r record, after Checkpoint) error {
	switch by := l.holder(r.Signer); {
	case by == nil || by.Stage != Active || r.After.Position < l.Head.Position:
		return nil
	case r.After.Position != after.Position:
		return fmt.Errorf("%w: it gives %s's record %d as record %d, so it withholds, inserts or reorders some", ErrDiverged, by.Name, r.After.Position+1, after.Position+1)
	case r.After != after:
		return fmt.Errorf("%w: %s was shown other records before record %d than this machine was", ErrDiverged, by.Name, after.Position+1)
	case !slices.Contains([]kind{kindFound, kindInvite, kindJoin, kindWelcome, kindRemove, kindShare, kindWithdraw}, r.Kind):
		return errNewer
	}
	return nil
}

// allows returns why a record's signer may not add it, or nil.
func (l *roll) allows(r record) error {
	by, about := l.holder(r.Signer), l.named(r.Name)
	switch {
	case r.Kind == kindFound && r.After.Position == 0:
		return cmp.Or(checkName(r.Name), checkRecipient(r.Recipient))
	case r.Kind == kindJoin && by != nil && by.Stage == Invited:
		return cmp.Or(l.checkKey(r.Key), checkRecipient(r.Recipient))
	case r.Kind == kindJoin:
		return errSpent
	case by == nil:
		return ErrRemoved
	case r.Kind == kindRemove && about == by && by.Stage != Invited:
		return nil
	case by.Stage != Active:
		return errors.New("you are not a member until a teammate's Lore has let you in")
	}
	switch e := l.Entries[r.Entry]; r.Kind {
	case kindInvite:
		return cmp.Or(by.must("invite someone"), checkName(r.Name), l.checkKey(r.Key), l.checkRoom(about))
	case kindRemove:
		return cmp.Or(by.must("remove someone"), unless(about != nil, "the team has nobody called %q", r.Name))
	case kindWelcome:
		if about == nil || about.Stage != Joining || r.Through <= about.Handed || r.Through > r.After.Position {
			return fmt.Errorf("%q is not waiting to be let in", r.Name)
		} else if about.Confirm && about.Handed == 0 {
			return by.must("confirm a newcomer")
		}
		return nil
	case kindShare:
		return cmp.Or(unless(r.Entry == 0 || e != nil && e.Author == by.Name, "only its author may revise an entry"),
			unless(len(r.Digest) == len(digest(nil)), "the entry has no digest"))
	case kindWithdraw:
		return unless(e != nil && (e.Author == by.Name || by.Admin), "only its author or an admin of the team may withdraw an entry")
	}
	return fmt.Errorf("no record of the kind %q can stand here", r.Kind)
}

// apply adds a record that is allowed. It returns the signer's name, and a line of news
// if the record changes who belongs to the team.
func (l *roll) apply(r record) (signer, news string) {
	by, about, position := l.holder(r.Signer), l.named(r.Name), r.After.Position+1
	switch r.Kind {
	case kindFound:
		by = &member{Name: r.Name, Stage: Active, Key: r.Signer, Recipient: r.Recipient, Terms: Terms{Admin: true}}
		l.Members, news = []*member{by}, fmt.Sprintf("%s founded the team, with the fingerprint %s", by.Name, by.fingerprint())
	case kindInvite:
		l.Members = slices.DeleteFunc(l.Members, func(m *member) bool { return m == about })
		l.Members = append(l.Members, &member{Name: r.Name, Stage: Invited, Key: r.Key, Terms: r.Terms, InvitedBy: by.Name})
		if news = by.Name + " invited " + r.Name; r.Terms.Admin {
			news += " as an admin"
		}
	case kindJoin:
		by.Stage, by.Key, by.Recipient = Joining, r.Key, r.Recipient
		news = fmt.Sprintf("%s used the invitation, with the fingerprint %s", by.Name, by.fingerprint())
	case kindWelcome:
		if about.Handed = r.Through; r.Through == r.After.Position {
			about.Stage, news = Active, fmt.Sprintf("%s is a member, let in by %s", about.Name, by.Name)
		}
	case kindRemove:
		// Invitations go with whoever made them, who could use them to come back.
		l.Members = slices.DeleteFunc(l.Members, func(m *member) bool { return m == about || m.InvitedBy == about.Name && m.Stage != Active })
		if news = by.Name + " removed " + about.Name; by == about {
			news = by.Name + " left"
		}
	case kindShare:
		id := cmp.Or(r.Entry, position)
		l.Entries[id] = &entry{ID: id, Author: by.Name, At: position, Digest: r.Digest}
	case kindWithdraw:
		delete(l.Entries, r.Entry)
	}
	return by.Name, news
}

func unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func (m *member) must(what string) error {
	return unless(m.Admin, "only an admin of the team may %s", what)
}

// fingerprint stands for both of a member's keys.
func (m *member) fingerprint() string {
	d := digest(slices.Concat([]byte(m.Key), []byte(m.Recipient)))
	return d[:8] + "-" + d[8:16] + "-" + d[16:24] + "-" + d[24:32]
}

// names are plain, so that none can look like another or mean something to a terminal.
var names = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,39}$`)

func checkName(name string) error {
	return unless(names.MatchString(name), "%q cannot be a member's name: use up to 40 of a to z, digits, dots, hyphens and underscores", name)
}

func (l *roll) checkKey(key ed25519.PublicKey) error {
	return unless(len(key) == ed25519.PublicKeySize && l.holder(key) == nil, "the signing key is malformed or in use")
}

// checkRoom allows an unused invitation to be replaced.
func (l *roll) checkRoom(namesake *member) error {
	if namesake != nil {
		return unless(namesake.Stage == Invited, "%s is in the team already; to give them a new key, remove them first", namesake.Name)
	}
	return unless(len(l.Members) < maxMembers, "a team may have at most %d members and invitations", maxMembers)
}

// checkRecipient encrypts to it, since one that only parses could keep everyone from sharing.
func checkRecipient(text string) error {
	recipient, err := age.ParseX25519Recipient(text)
	if err == nil {
		_, err = seal(nil, recipient)
	}
	return err
}
