package client

import (
	"context"
	"iter"
	"net/http"
	"time"
)

// The trust tiers.
const (
	Normal     = "normal"
	Quarantine = "quarantine" // only the agent itself and an admin see what it writes
)

// A Policy is a project's rules of trust, conflict and access. In its patterns, *
// stands for any text.
type Policy struct {
	DefaultTrust string         `json:"default_trust,omitzero" enum:"normal,quarantine" doc:"The tier of agents that an admin names."`
	Conflict     ConflictPolicy `json:"conflict,omitzero"`
	Access       []AccessRule   `json:"access,omitzero"`
}

// A ConflictPolicy says how a keyed fact's new value meets the one that is there:
// by the first rule that matches, or else by the default.
type ConflictPolicy struct {
	Default string         `json:"default,omitzero" enum:"lww,merge,llm,manual"`
	Rules   []ConflictRule `json:"rules,omitzero"`
}

// A ConflictRule chooses a policy for the keyed facts that match.
type ConflictRule struct {
	Entity    string `json:"entity,omitzero" format:"pattern"`
	Predicate string `json:"predicate,omitzero" format:"pattern"`
	Policy    string `json:"policy" enum:"lww,merge,llm,manual"`
}

// An AccessRule opens scopes to the agents that match.
type AccessRule struct {
	Agent string   `json:"agent" format:"pattern"`
	Read  []string `json:"read,omitzero" format:"pattern"`
	Write []string `json:"write,omitzero" format:"pattern"`
}

// An Agent is a writer and reader that the project knows.
type Agent struct {
	Name      string    `json:"name"`
	TrustTier string    `json:"trust_tier" enum:"normal,quarantine"`
	CreatedAt time.Time `json:"created_at"`
}

// An AgentList is a page of agents.
type AgentList struct {
	Agents []Agent `json:"agents"`
	More
}

// An AgentChange moves an agent to a tier.
type AgentChange struct {
	TrustTier string `json:"trust_tier" enum:"normal,quarantine"`
}

// Policy returns the project's policy. It is for an admin.
func (c *Client) Policy(ctx context.Context) (Policy, error) {
	return get[Policy](ctx, c, "/v1/policies", nil)
}

// SetPolicy replaces the project's whole policy. It is for an admin.
func (c *Client) SetPolicy(ctx context.Context, p Policy) (Policy, error) {
	return send[Policy](ctx, c, http.MethodPut, "/v1/policies", p)
}

// Agents returns a page of agents. It is for an admin.
func (c *Client) Agents(ctx context.Context, p Paging) (AgentList, error) {
	return get[AgentList](ctx, c, "/v1/agents", p)
}

// AllAgents yields every agent.
func (c *Client) AllAgents(ctx context.Context) iter.Seq2[Agent, error] {
	return all(Paging{}, func(p Paging) ([]Agent, More, error) {
		list, err := c.Agents(ctx, p)
		return list.Agents, list.More, err
	})
}

// SetTrust moves an agent to the tier Normal or Quarantine. It is for an admin.
func (c *Client) SetTrust(ctx context.Context, agent, tier string) (Agent, error) {
	return send[Agent](ctx, c, http.MethodPatch, "/v1/agents/"+segment(agent), AgentChange{tier})
}
