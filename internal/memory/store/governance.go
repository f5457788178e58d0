package store

import (
	"cmp"
	"context"
	"encoding/json"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lore/lore/internal/memory"
)

// A Standing is where an agent stands in a project. Its policy is shared, and must
// not be changed.
type Standing struct {
	Trust  memory.Trust // empty if the project does not know the agent
	Policy memory.Policy
}

// policies are parsed once, since every request reads one.
var policies, _ = lru.New[string, memory.Policy](256) // the size is valid

func policyColumn(p *memory.Policy) column {
	return column{
		encode: func() string { text, _ := json.Marshal(p); return string(text) },
		decode: func(text string) error {
			var known bool
			if *p, known = policies.Get(text); known || text == "" {
				return nil
			}
			err := json.Unmarshal([]byte(text), p)
			if err == nil {
				policies.Add(text, *p)
			}
			return err
		},
	}
}

// Standing returns an agent's standing. In a project that is not stored yet, it is zero.
func (v View) Standing(ctx context.Context, project, agent string) (Standing, error) {
	return one(ctx, v, func(s *Standing) []any { return []any{(*string)(&s.Trust), policyColumn(&s.Policy)} }, `
		SELECT coalesce((SELECT trust FROM agents WHERE project_id = $1 AND name = $2), ''), coalesce((SELECT policy FROM projects WHERE id = $1), '')`, project, agent)
}

type (
	agentMemo  string
	policyMemo struct{}
)

// Policy returns the project's policy.
func (tx *Tx) Policy(ctx context.Context, project string) (memory.Policy, error) {
	return memo(ctx, tx, project, policyMemo{}, func() (memory.Policy, error) {
		s, err := tx.Standing(ctx, project, "")
		return s.Policy, err
	})
}

// Admit returns an agent's standing. One that is new is added in the given tier, or
// for "" in the policy's default.
func (tx *Tx) Admit(ctx context.Context, project, agent string, start memory.Trust) (Standing, error) {
	return memo(ctx, tx, project, agentMemo(agent), func() (Standing, error) {
		s, err := tx.Standing(ctx, project, agent)
		if err != nil || s.Trust != "" {
			return s, err
		}
		s.Trust = cmp.Or(start, s.Policy.DefaultTrust, memory.Normal)
		return s, tx.exec(ctx, `INSERT INTO agents VALUES ($1, $2, $3, $4)`, project, agent, string(s.Trust), timeColumn(&tx.now))
	})
}

func agentFields(g *memory.Agent) []any {
	return []any{&g.Name, (*string)(&g.Trust), timeColumn(&g.CreatedAt)}
}

// SetTrust moves an agent to a tier. What it has written stays where it is.
func (tx *Tx) SetTrust(ctx context.Context, project, agent string, trust memory.Trust) (memory.Agent, error) {
	tx.governed = true
	g, err := one(ctx, tx.View, agentFields, `UPDATE agents SET trust = $3 WHERE project_id = $1 AND name = $2 RETURNING name, trust, created_at`, project, agent, string(trust))
	if err != nil {
		return g, err
	}
	return g, tx.countLoss(ctx, project)
}

// Agents lists a project's agents by name.
func (v View) Agents(ctx context.Context, project string, p Paging) (Page[memory.Agent], error) {
	return page(ctx, v, agentFields, `name, trust, created_at`, `FROM agents WHERE project_id = $1`, args{project}, order[string]{by: "name"}, p)
}

// PutPolicy replaces a project's policy.
func (tx *Tx) PutPolicy(ctx context.Context, project string, p memory.Policy) error {
	tx.governed = true
	if err := tx.exec(ctx, `UPDATE projects SET policy = $2 WHERE id = $1`, project, policyColumn(&p)); err != nil {
		return err
	}
	return tx.countLoss(ctx, project)
}

// AddAudit records an action.
func (tx *Tx) AddAudit(ctx context.Context, project string, r memory.Audit) error {
	return tx.exec(ctx, `INSERT INTO audit (id, project_id, time, agent, key_id, action, subject, detail) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		memory.NewID(), project, timeColumn(&tx.now), r.Agent, r.KeyID, r.Action, r.Subject, r.Detail)
}

// Audits lists a project's audit records, the newest first.
func (v View) Audits(ctx context.Context, project string, p Paging) (Page[memory.Audit], error) {
	return page(ctx, v, func(r *memory.Audit) []any {
		return []any{&r.ID, timeColumn(&r.Time), &r.Agent, &r.KeyID, &r.Action, &r.Subject, &r.Detail}
	}, `id, time, agent, key_id, action, subject, detail`, `FROM audit WHERE project_id = $1`, args{tenant(project)}, order[int64]{"num", true}, p)
}
