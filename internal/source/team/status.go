package team

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lore/lore/internal/memory"
)

// A Status is a team as this machine knows it. It holds no secret.
type Status struct {
	Relay string `json:"relay"`
	// Name is this machine's member. It is empty after a removal.
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint"`
	// Checkpoint is for a teammate's Expect.
	Checkpoint Checkpoint `json:"checkpoint"`
	Members    []Member   `json:"members"`
	Entries    []Entry    `json:"entries"`
	// Ignored counts records that were forged, altered, replayed or not their signer's to write.
	Ignored int `json:"ignored_records"`
	// Alarm is the last sign of a dishonest relay.
	Alarm string `json:"alarm,omitzero"`
	// Problem is why the log could not be read just now.
	Problem string `json:"problem,omitzero"`
}

// A Member is someone in a team, or on the way in.
type Member struct {
	Name        string `json:"name"`
	Stage       Stage  `json:"stage"`
	Admin       bool   `json:"admin"`
	Fingerprint string `json:"fingerprint,omitzero"`
	InvitedBy   string `json:"invited_by,omitzero"`
	Expired     bool   `json:"expired,omitzero"`
	// Unconfirmed is set while only an admin's Confirm can let them in.
	Unconfirmed bool `json:"unconfirmed,omitzero"`
}

// An Entry is a fact that is shared, or about to be.
type Entry struct {
	// ID and Text are those of the fact as it now is here.
	ID     string    `json:"id"`
	Author string    `json:"author"`
	State  Condition `json:"state"`
	Text   string    `json:"text"`

	entry int64 // 0 until it is in the log
}

// A Condition is how an entry stands with this machine's memory.
type Condition string

// The conditions.
const (
	Shared      Condition = "shared"
	Sending     Condition = "sending"
	Withdrawing Condition = "withdrawing"
	Changed     Condition = "changed here" // the fact no longer has the entry's words
	InReview    Condition = "in review"
	Absent      Condition = "erased here"
	Unreadable  Condition = "not handed over"
)

// Status reads what is new in the log, sends nothing, and describes the team.
func (s *Session) Status(ctx context.Context) (Status, error) {
	failure := s.pull(ctx)
	status, err := s.Describe(ctx)
	if failure != nil {
		status.Problem = failure.Error()
	}
	return status, err
}

// Describe is Status without asking the relay.
func (s *Session) Describe(ctx context.Context) (status Status, err error) {
	status = Status{
		Relay: s.keys.Relay.URL, Fingerprint: s.keys.self().fingerprint(), Checkpoint: s.Head, Members: []Member{},
		Ignored: s.ignored(), Alarm: s.Alarm,
	}
	if me := s.me(); me != nil {
		status.Name = me.Name
	}
	now := time.Now()
	for _, m := range s.Members {
		shown := Member{
			Name: m.Name, Stage: m.Stage, Admin: m.Admin, InvitedBy: m.InvitedBy,
			Expired: m.Stage != Active && now.After(m.Expires), Unconfirmed: m.Stage == Joining && !m.due(now),
		}
		if m.Stage != Invited {
			shown.Fingerprint = m.fingerprint()
		}
		status.Members = append(status.Members, shown)
	}
	status.Entries, err = s.list(ctx)
	return status, err
}

func (s *Session) ignored() int { return s.Ignored + int(s.tail.Position-s.Head.Position) }

func (s *Session) list(ctx context.Context) ([]Entry, error) {
	list := []Entry{}
	for _, e := range s.since(0) {
		shown, err := s.describe(ctx, e)
		if err != nil {
			return nil, err
		}
		for _, d := range s.Outbox {
			if slices.Contains(d.Entries, e.ID) {
				shown.State = Withdrawing
			}
		}
		list = append(list, shown)
	}
	for _, d := range s.Outbox {
		f, found, err := s.approved(ctx, d)
		if err != nil {
			return nil, err
		} else if me := s.me(); found && me != nil {
			list = append(list, Entry{ID: d.Fact, Author: me.Name, State: Sending, Text: f.Text()})
		}
	}
	return list, nil
}

func (s *Session) describe(ctx context.Context, e *entry) (Entry, error) {
	shown := Entry{ID: e.Fact, Author: e.Author, State: Unreadable, entry: e.ID}
	if e.Fact == "" {
		shown.ID = e.Digest // so that it can be withdrawn
		return shown, nil
	}
	db, r := s.teams.engine.Store, s.actor.Browser()
	facts, err := db.FactsOfEntry(ctx, r, s.keys.entryName(e.ID))
	if err == nil && (e.Own || len(facts) == 0) { // a welcome may have found it here
		var f memory.Fact
		if f, err = db.LiveFact(ctx, r, e.Fact); err == nil {
			facts = []memory.Fact{f}
		}
	}
	if err != nil && !errors.Is(err, memory.ErrNotFound) {
		return shown, err
	} else if shown.State = Absent; len(facts) == 0 {
		return shown, nil
	}
	f := facts[0]
	shown.ID, shown.Text, f.ID = f.ID, f.Text(), e.Fact
	switch {
	case f.Trust != memory.Normal || f.Disputed:
		shown.State = InReview
	case wording(told(f)) != e.Wording:
		shown.State = Changed
	default:
		shown.State = Shared
	}
	return shown, nil
}
