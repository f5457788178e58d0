package engine

import (
	"cmp"
	"context"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// The agents that stand for people with every right in a project.
const (
	Owner = "owner" // the machine's, through Lore's commands or on loopback without a key
	Admin = "admin" // the holder of an admin key
)

// Lore is the agent that Lore itself writes as.
const Lore = "lore"

// An Actor is an agent at work in a place.
type Actor struct {
	Place
	Agent string
	Trust memory.Trust
	// Admin may read and write every scope, and govern the project.
	Admin bool
	// Local is the machine's owner, or an agent that they run. Only such an actor has
	// their personal facts, or a worktree.
	Local bool
	Key   memory.Key // zero if it came without one

	policy      memory.Policy
	read, write []string // patterns of scopes
}

// As returns a local actor. Its tier and rights are looked up when it writes; until
// then it reads only what has no scope, unless it is the Owner.
func (p Place) As(agent string) Actor {
	return Actor{Place: p, Agent: agent, Trust: memory.Normal, Admin: agent == Owner, Local: true}
}

// Named returns the actor that an admin becomes by naming an agent. It reads and
// writes as it would with a key of its own.
func (e *Engine) Named(ctx context.Context, admin Actor, agent string) (Actor, error) {
	if agent == admin.Agent {
		return admin, nil
	}
	a, err := admin.naming(agent)
	if err != nil || a.Admin {
		return a, err
	}
	s, err := e.Store.Standing(ctx, a.Project.ID, a.Agent)
	return a.standing(s), err
}

func (a Actor) naming(agent string) (Actor, error) {
	if err := checkName(memory.InvalidAgentID, "an agent's name", agent); err != nil {
		return a, err
	}
	switch {
	case agent == a.Agent:
	case !a.Admin:
		return a, memory.Refuse(memory.Forbidden, "this key writes as %q and no other agent", a.Agent)
	case agent != Owner && agent != Admin:
		a.Agent, a.Admin = agent, false
	}
	return a, nil
}

func (a Actor) standing(s store.Standing) Actor {
	if a.policy, a.Trust = s.Policy, memory.Normal; !a.Admin {
		a.Trust = cmp.Or(s.Trust, s.Policy.DefaultTrust, memory.Normal)
		a.read, a.write = s.Policy.Grants(a.Agent)
	}
	return a
}

// Reader returns what may reach the actor's prompts, packs and searches.
func (a Actor) Reader() memory.Reader {
	r := memory.Reader{Project: a.Project.ID, Agent: a.Agent, Trust: a.Trust, Scopes: a.read, Admin: a.Admin}
	r.Dir = cmp.Or(a.Dir, a.Project.Path) // a caller with no worktree gets the main one's file
	if a.Local {
		r.Personal = Personal.Project.ID
	}
	return r
}

// Browser returns what the actor may list and look up. For an admin that includes
// what others wrote in quarantine.
func (a Actor) Browser() memory.Reader {
	r := a.Reader()
	r.Reviewer = a.Admin
	return r
}

// overseer reads all of one project, for work that keeps each result's tier and scopes.
func overseer(project string) memory.Reader {
	return memory.Reader{Project: project, Admin: true, Reviewer: true}
}

func (a Actor) mayRead(scopes []string) bool { return a.Admin || memory.Covers(a.read, scopes) }

func (a Actor) mayWrite(scopes []string) error {
	for i := range scopes {
		if !a.Admin && !memory.Covers(a.write, scopes[i:i+1]) {
			return memory.Refuse(memory.Forbidden, "no access rule lets %q write to the scope %q", a.Agent, scopes[i])
		}
	}
	return nil
}

func (a Actor) mayGovern(what string) error {
	if !a.Admin {
		return memory.Refuse(memory.Forbidden, "only the project's admin may %s", what)
	}
	return nil
}

func (a Actor) mayChangeState() error {
	if a.Trust != memory.Normal {
		return memory.Refuse(memory.Forbidden, "%q is in quarantine, and cannot change shared state until it is trusted", a.Agent)
	}
	return nil
}

// write runs fn as one write by an actor, whose project and agent it creates if
// they are new. fn gets the actor with the tier and rights that hold at that moment.
func (e *Engine) write(ctx context.Context, a Actor, fn func(context.Context, *store.Tx, Actor) error) error {
	return e.Store.Write(ctx, a.Project.ID, func(ctx context.Context, tx *store.Tx) error {
		a, err := admit(ctx, tx, a)
		if err != nil {
			return err
		}
		return fn(ctx, tx, a)
	})
}

func admit(ctx context.Context, tx *store.Tx, a Actor) (Actor, error) {
	if len(a.aliases) > 0 {
		if err := tx.PutProject(ctx, a.Project, a.aliases); err != nil {
			return a, err
		}
	}
	if a.Admin {
		policy, err := tx.Policy(ctx, a.Project.ID)
		return a.standing(store.Standing{Policy: policy}), err
	}
	// An agent with a key of its own was admitted when that was created.
	s, err := tx.Admit(ctx, a.Project.ID, a.Agent, "")
	return a.standing(s), err
}

// audit records an action of the actor's.
func (a Actor) audit(ctx context.Context, tx *store.Tx, action, subject string, details ...string) error {
	return tx.AddAudit(ctx, a.Project.ID, memory.Audit{Agent: a.Agent, KeyID: a.Key.ID, Action: action, Subject: subject, Detail: strings.Join(details, ", ")})
}
