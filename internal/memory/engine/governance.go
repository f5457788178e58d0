package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// MaxPolicy is the size of a policy as JSON, in bytes. Every request reads it.
const MaxPolicy = 64 << 10

// Agents lists the agents that the project knows.
func (e *Engine) Agents(ctx context.Context, a Actor, p Paging) (Page[memory.Agent], error) {
	return list(a.mayGovern("list agents"), p, func(p Paging) (Page[memory.Agent], error) { return e.Store.Agents(ctx, a.Project.ID, p) })
}

// Audits lists what has been done to keys, the policy, trust and what is stored.
func (e *Engine) Audits(ctx context.Context, a Actor, p Paging) (Page[memory.Audit], error) {
	return list(a.mayGovern("read the audit records"), p, func(p Paging) (Page[memory.Audit], error) { return e.Store.Audits(ctx, a.Project.ID, p) })
}

// SetTrust moves an agent to a tier, for what it writes from now on. What it wrote
// in quarantine still waits for review.
func (e *Engine) SetTrust(ctx context.Context, a Actor, agent string, trust memory.Trust) (g memory.Agent, err error) {
	if err := cmp.Or(a.mayGovern("change an agent's trust"), checkTrust("trust_tier", trust)); err != nil {
		return g, err
	}
	err = e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) (err error) {
		g, err = setTrust(ctx, tx, a, agent, trust)
		return err
	})
	return g, err
}

func setTrust(ctx context.Context, tx *store.Tx, a Actor, agent string, trust memory.Trust) (memory.Agent, error) {
	g, err := tx.SetTrust(ctx, a.Project.ID, agent, trust)
	if errors.Is(err, memory.ErrNotFound) {
		return g, memory.Refuse(memory.NotFound, "the project knows no such agent; one is known once it has a key or has written")
	} else if err != nil {
		return g, err
	}
	return g, a.audit(ctx, tx, "agent.trust", agent, string(trust))
}

func checkTrust(field string, trust memory.Trust) error {
	if trust != memory.Normal && trust != memory.Quarantine {
		return memory.Refuse(memory.InvalidBody, "%s must be normal or quarantine", field)
	}
	return nil
}

// Policy returns the project's policy, with its defaults filled in.
func (e *Engine) Policy(ctx context.Context, a Actor) (memory.Policy, error) {
	if err := a.mayGovern("read the policy"); err != nil {
		return memory.Policy{}, err
	}
	s, err := e.Store.Standing(ctx, a.Project.ID, a.Agent)
	return filled(s.Policy), err
}

// SetPolicy replaces the project's policy. It holds from the next request on.
func (e *Engine) SetPolicy(ctx context.Context, a Actor, p memory.Policy) (memory.Policy, error) {
	if err := a.mayGovern("change the policy"); err != nil {
		return p, err
	}
	p = filled(p)
	text, _ := json.Marshal(p)
	if len(text) > MaxPolicy {
		return p, memory.Refuse(memory.TooLarge, "the policy has %d bytes, and may have at most %d", len(text), MaxPolicy)
	}
	if err := checkPolicy(p); err != nil {
		return p, err
	}
	return p, e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		return errors.Join(tx.PutPolicy(ctx, a.Project.ID, p), a.audit(ctx, tx, "policy.set", a.Project.ID, string(text)))
	})
}

// filled returns a copy of a policy with its defaults spelt out.
func filled(p memory.Policy) memory.Policy {
	p.DefaultTrust, p.Conflict.Default = cmp.Or(p.DefaultTrust, memory.Normal), cmp.Or(p.Conflict.Default, memory.LastWrite)
	p.Conflict.Rules, p.Access = append([]memory.ConflictRule{}, p.Conflict.Rules...), append([]memory.AccessRule{}, p.Access...)
	for i := range p.Conflict.Rules {
		r := &p.Conflict.Rules[i]
		r.Entity, r.Predicate = cmp.Or(r.Entity, "*"), cmp.Or(r.Predicate, "*")
	}
	for i := range p.Access {
		r := &p.Access[i]
		r.Read, r.Write = append([]string{}, r.Read...), append([]string{}, r.Write...)
	}
	return p
}

func checkPolicy(p memory.Policy) error {
	problems := []error{checkTrust("default_trust", p.DefaultTrust)}
	strategy := func(field string, s memory.Strategy) {
		if !slices.Contains([]memory.Strategy{memory.LastWrite, memory.Merge, memory.Judged, memory.Manual}, s) {
			problems = append(problems, memory.Refuse(memory.InvalidBody, "%s must be lww, merge, llm or manual", field))
		}
	}
	patterns := func(field string, patterns ...string) {
		for _, pattern := range patterns {
			problems = append(problems, checkLabel(memory.InvalidBody, field, pattern, MaxName))
		}
	}
	strategy("conflict.default", p.Conflict.Default)
	for i, r := range p.Conflict.Rules {
		strategy(fmt.Sprintf("conflict.rules[%d].policy", i), r.Strategy)
		patterns(fmt.Sprintf("a pattern of conflict.rules[%d]", i), r.Entity, r.Predicate)
	}
	for i, r := range p.Access {
		patterns(fmt.Sprintf("access[%d].agent", i), r.Agent)
		patterns(fmt.Sprintf("a scope of access[%d]", i), slices.Concat(r.Read, r.Write)...)
	}
	return cmp.Or(problems...)
}
