// Package team shares approved facts between machines, through a relay that is trusted
// with nothing. docs/team.md has the protocol and its threat model.
//
// A team is one append-only log. Each record is signed over the hash of all before it, and
// every member works out for itself who belongs to the team and what is shared.
package team

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

// ErrNoTeam means that this machine is in no team for a project.
var ErrNoTeam = errors.New("this project has no team; `lore team init` starts one, and `lore team join` joins one")

// ErrRemoved means that the team no longer counts this machine's keys.
var ErrRemoved = errors.New("you are no longer in this team; `lore team leave` deletes its keys here")

var errSpent = errors.New("the invitation has been used or cancelled; if that was not you, tell whoever sent it")

// Teams are those that this machine is in, at most one for each project.
type Teams struct {
	engine *engine.Engine
	dir    string // holds a keyring for each, as PROJECT.FINGERPRINT.json
}

// New returns the teams of a memory.
func New(e *engine.Engine, env config.Env) *Teams {
	return &Teams{engine: e, dir: filepath.Join(filepath.Dir(env.DBPath), "teams")}
}

// state is what the database holds of a team. It has no key and none of an entry's text.
type state struct {
	roll
	// Outbox is what the person has decided, and the log does not show yet. The store
	// knows its JSON name, and drops it from a state that is restored.
	Outbox []decision `json:"outbox,omitzero"`
	// Alarm is the last sign of a dishonest relay. It stays until a teammate's checkpoint matches.
	Alarm string `json:"alarm,omitzero"`
}

// A Session is the sole use of one project's team, among all processes. It is not safe
// for concurrent use.
type Session struct {
	// Report adds up what it has done.
	Report Report

	teams *Teams
	actor engine.Actor
	keys  *keyring // nil without a team
	state
	// tail is Head, followed by any records that count for nothing. Those are read again
	// each time until a member builds on them, so a garbled answer does no lasting harm.
	tail     Checkpoint
	appended int
	unsaved  error
	texts    map[string][]byte // plaintexts for newcomers, by digest
}

// A Report says what syncing did.
type Report struct {
	Sent      int `json:"sent"`
	Received  int `json:"received"`
	Withdrawn int `json:"withdrawn"`
	// Held counts those of the received that wait for `lore review`.
	Held int      `json:"held"`
	News []string `json:"news"`
}

// With runs use in a session of the actor's team. It returns ErrNoTeam if there is none.
func (t *Teams) With(ctx context.Context, a engine.Actor, use func(*Session) error) error {
	if len(t.keyFiles(a.Project.ID)) == 0 {
		return ErrNoTeam
	}
	return t.session(ctx, a, func(s *Session) error {
		if s.keys == nil {
			return ErrNoTeam
		}
		return use(s)
	})
}

func (t *Teams) session(ctx context.Context, a engine.Actor, use func(*Session) error) error {
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	s := &Session{teams: t, actor: a, Report: Report{News: []string{}}}
	lock := flock.New(filepath.Join(t.dir, a.Project.ID+".lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if err := s.load(ctx); err != nil {
		return err
	}
	return use(s)
}

// keyFiles lists the keyrings whose names start with a prefix.
func (t *Teams) keyFiles(prefix string) (names []string) {
	files, _ := os.ReadDir(t.dir) // there is none before the first team
	for _, file := range files {
		if name := file.Name(); strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".json") {
			names = append(names, name)
		}
	}
	return names
}

// load finds the keyring that the database has a state for. Another may be that of a
// second database in the same folder.
func (s *Session) load(ctx context.Context) error {
	project := s.actor.Project.ID
	for _, name := range s.teams.keyFiles(project + ".") {
		text, err := s.teams.engine.Store.TeamState(ctx, project, strings.Split(name, ".")[1])
		if errors.Is(err, memory.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		if json.Unmarshal([]byte(text), &s.state) != nil || s.Entries == nil {
			return errors.New("the team's state in the database is damaged")
		}
		s.tail = s.Head
		s.keys, err = readKeyring(filepath.Join(s.teams.dir, name))
		return err
	}
	return nil
}

func (s *Session) keyFile() string {
	return filepath.Join(s.teams.dir, s.actor.Project.ID+"."+s.keys.self().fingerprint()+".json")
}

// begin stores new keys before the log hears of them, so that no crash can lose them.
func (s *Session) begin(ctx context.Context, keys *keyring, from roll, changes ...engine.TeamChange) error {
	s.keys, s.state, s.tail = keys, state{roll: from}, from.Head
	if err := keys.write(s.keyFile()); err != nil {
		return err
	}
	return s.save(ctx, changes...)
}

// save stores the state together with the changes that led to it. After a failure the
// state is ahead of the memory, and is never stored.
func (s *Session) save(ctx context.Context, changes ...engine.TeamChange) error {
	if s.unsaved != nil {
		return s.unsaved
	}
	text, _ := json.Marshal(s.state)
	outcomes, err := s.teams.engine.ApplyTeam(ctx, s.actor, s.keys.self().fingerprint(), string(text), changes)
	if err != nil {
		s.unsaved = err
		return err
	}
	for i, c := range changes {
		switch {
		case c.News != "":
			s.Report.News = append(s.Report.News, c.News)
		case c.Own && !c.Handed:
		case c.Fact == nil:
			s.Report.Withdrawn++
		case outcomes[i] == memory.Quarantined || outcomes[i] == memory.Disputed:
			s.Report.Held++
			fallthrough
		case outcomes[i] != "":
			s.Report.Received++
		}
	}
	return nil
}

// forget deletes the keys and the state. The facts stay.
func (s *Session) forget(ctx context.Context) error {
	if err := os.Remove(s.keyFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err := s.teams.engine.ApplyTeam(context.WithoutCancel(ctx), s.actor, s.keys.self().fingerprint(), "", nil)
	return err
}

// me returns this machine's member, or nil if it is none.
func (s *Session) me() *member { return s.holder(publicKey(s.keys.signer)) }
