package memory

import (
	"cmp"
	"slices"
	"strings"
)

// A Policy is a project's rules of trust, conflict and access. The zero Policy
// trusts named agents, lets the last write win, and opens no scope to any agent.
type Policy struct {
	DefaultTrust Trust          `json:"default_trust"`
	Conflict     ConflictPolicy `json:"conflict"`
	Access       []AccessRule   `json:"access"`
}

// A ConflictPolicy chooses a Strategy for each keyed fact: that of the first rule
// that matches, or else the default.
type ConflictPolicy struct {
	Default Strategy       `json:"default"`
	Rules   []ConflictRule `json:"rules"`
}

// A ConflictRule has patterns for the entity and the predicate, which ignore case.
type ConflictRule struct {
	Entity    string   `json:"entity"`
	Predicate string   `json:"predicate"`
	Strategy  Strategy `json:"policy"`
}

// A Strategy is how a new value for a key meets the one that is there.
type Strategy string

// The strategies.
const (
	LastWrite Strategy = "lww"
	Merge     Strategy = "merge"  // objects deeply, lists as sets, and otherwise the last write
	Judged    Strategy = "llm"    // the worker model decides, or else a person
	Manual    Strategy = "manual" // a person decides
)

// Waits reports whether a new value has to wait for a decision.
func (s Strategy) Waits() bool { return s == Manual || s == Judged }

// An AccessRule opens scopes to the agents that match. All are patterns.
type AccessRule struct {
	Agent string   `json:"agent"`
	Read  []string `json:"read"`
	Write []string `json:"write"`
}

// StrategyFor returns the strategy for a claim's key.
func (p Policy) StrategyFor(c Claim) Strategy {
	matches := func(pattern, text string) bool { return Match(strings.ToLower(pattern), strings.ToLower(text)) }
	for _, rule := range p.Conflict.Rules {
		if matches(rule.Entity, c.Entity) && matches(rule.Predicate, c.Predicate) {
			return rule.Strategy
		}
	}
	return cmp.Or(p.Conflict.Default, LastWrite)
}

// Grants returns the patterns of the scopes that an agent may read and write.
func (p Policy) Grants(agent string) (read, write []string) {
	for _, rule := range p.Access {
		if Match(rule.Agent, agent) {
			read, write = append(read, rule.Read...), append(write, rule.Write...)
		}
	}
	return read, write
}

// Covers reports whether each of the scopes matches one of the patterns.
func Covers(patterns, scopes []string) bool {
	return !slices.ContainsFunc(scopes, func(scope string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, scope) })
	})
}

// Match reports whether text matches a pattern, in which * stands for any text
// and no other character is special.
func Match(pattern, text string) bool {
	part, pattern, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, part)
	if !wild {
		return ok && text == ""
	}
	for ok {
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
