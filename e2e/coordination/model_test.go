package coordination

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lore/lore/client"
)

// A model is the rules of access, written plainly and with none of Lore's code.
type model struct {
	policy      client.Policy
	quarantined map[string]bool // by agent
	secrets     []*secret
	facts       map[factKey]*keyedFact
	states      map[string]*secret // what each key holds
}

// The readers that are not the project's agents.
const (
	admin    = "admin"
	stranger = "stranger" // the admin of another project
)

// A secret is one thing that was written. Its marker is sent only once, and is then
// looked for in answers. It is searched for by its handle, which anyone may know.
type secret struct {
	n            int
	kind, writer string
	scopes       []string
	quarantined  bool
	private      bool // only its writer and the admin may read it
	gone         bool // refused, erased, or overwritten where nothing is logged
	unsure       bool // it may be shown or not

	seq               int64
	event, memory, at string // ids; at is a state's key or a run's id
}

func (s *secret) marker() string { return fmt.Sprintf("marker%dx", s.n) }
func (s *secret) handle() string { return fmt.Sprintf("handle%dx", s.n) }
func (s *secret) text() string   { return "Sighting " + s.handle() + " concerns " + s.marker() + "." }

var anyMarker = regexp.MustCompile(`marker(\d+)x`)

// A factKey is what keyed facts must share to meet. In quarantine that includes the writer.
type factKey struct{ entity, scopes, quarantinedWriter string }

type keyedFact struct {
	writes []*secret // all that erasing it erases
	live   []*secret // in quarantine, those that make its value
}

func (m *model) fact(entity string, s *secret) *keyedFact {
	key := factKey{entity: entity, scopes: strings.Join(s.scopes, " ")}
	if s.quarantined {
		key.quarantinedWriter = s.writer
	}
	if m.facts[key] == nil {
		m.facts[key] = new(keyedFact)
	}
	return m.facts[key]
}

func matches(pattern, text string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
}

// granted reports whether some rule opens each of the scopes to an agent.
func (m *model) granted(agent string, scopes []string, patterns func(client.AccessRule) []string) bool {
	for _, scope := range scopes {
		open := agent == admin
		for _, rule := range m.policy.Access {
			open = open || matches(rule.Agent, agent) && slices.ContainsFunc(patterns(rule), func(p string) bool { return matches(p, scope) })
		}
		if !open {
			return false
		}
	}
	return true
}

func (m *model) mayRead(agent string, scopes []string) bool {
	return m.granted(agent, scopes, func(r client.AccessRule) []string { return r.Read })
}

func (m *model) mayWrite(agent string, scopes []string) bool {
	return m.granted(agent, scopes, func(r client.AccessRule) []string { return r.Write })
}

// A use is what an answer is for.
type use bool

const (
	browsing  use = false // lists and look-ups, where the admin reviews quarantine
	prompting use = true  // packs, recall and prompts
)

func (m *model) shows(reader string, s *secret, u use) bool {
	switch {
	case s.gone || reader == stranger:
		return false
	case s.private && reader != s.writer && reader != admin:
		return false
	case s.quarantined && reader != s.writer && (reader != admin || u == prompting):
		return false
	}
	return m.mayRead(reader, s.scopes)
}
