package team

import (
	"cmp"
	"crypto/ed25519"
	"encoding/json"

	"filippo.io/age"

	"github.com/lore/lore/internal/memory/engine"
)

// Record lets tests write what no honest Lore would.
type Record = record

// Craft returns a record for the position after a log, signed with the session's key.
func (s *Session) Craft(log []string, r Record) string {
	r.After = origin(s.keys.Team)
	for _, encoded := range log {
		r.After = r.After.next(encoded)
	}
	encoded, _ := r.encode(s.keys.signer, s.keys.envelope)
	return encoded
}

// JoinRecord uses an invitation without a check, with any recipient, or else a new one.
func JoinRecord(text string, log []string, recipient string) (string, error) {
	i, _ := parseInvitation(text)
	keys, err := newKeyring(i.access)
	if err != nil {
		return "", err
	}
	r := Record{Kind: kindJoin, Key: keys.self().Key, Recipient: cmp.Or(recipient, keys.self().Recipient)}
	if _, err := age.ParseX25519Recipient(r.Recipient); err != nil {
		return "", err
	}
	keys.signer = ed25519.NewKeyFromSeed(i.Ticket)
	return (&Session{keys: keys}).Craft(log, r), nil
}

// Impersonate returns the record under another member's public key, and the session's signature.
func (s *Session) Impersonate(encoded, name string) string {
	r, _ := decode(encoded, s.keys.envelope)
	forged := ed25519.PrivateKey(append(s.keys.signer.Seed(), s.named(name).Key...))
	encoded, _ = r.encode(forged, s.keys.envelope)
	return encoded
}

// ShareOf returns a record that shares any fact with everyone whom the session knows.
func (s *Session) ShareOf(f engine.TeamFact) Record {
	plaintext, _ := json.Marshal(content{TeamFact: f})
	var recipients []age.Recipient
	for _, m := range s.Members {
		if recipient, err := age.ParseX25519Recipient(m.Recipient); err == nil {
			recipients = append(recipients, recipient)
		}
	}
	sealed, _ := seal(plaintext, recipients...)
	return Record{Kind: kindShare, Digest: digest(plaintext), Sealed: sealed}
}

// WelcomeOf returns a record that hands a newcomer any facts.
func (s *Session) WelcomeOf(name string, facts ...engine.TeamFact) Record {
	var texts [][]byte
	for _, f := range facts {
		plaintext, _ := json.Marshal(content{TeamFact: f})
		texts = append(texts, plaintext)
	}
	list, _ := json.Marshal(texts)
	recipient, _ := age.ParseX25519Recipient(s.named(name).Recipient)
	sealed, _ := seal(list, recipient)
	return Record{Kind: kindWelcome, Name: name, Through: s.Head.Position, Sealed: sealed}
}

// Readable returns all that the session's keys decrypt of a log, whatever the rules say.
func (s *Session) Readable(log []string) (text string) {
	for _, encoded := range log {
		r, _ := decode(encoded, s.keys.envelope)
		for _, plaintext := range s.plaintexts(r) {
			text += string(plaintext)
		}
	}
	return text
}
