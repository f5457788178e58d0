// Package curate finds lasting knowledge in what people say, with no model.
//
// A wrong rule is followed in every later conversation, while a missed one can
// be said again, so whatever is in doubt is left out.
package curate

import (
	"regexp"
	"strings"
	"sync"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/redact"
)

// maxRule is the length in bytes past which a sentence is a task, not a rule.
const maxRule = 500

// Rules returns the lasting rules and decisions that a person states in one
// chat message, in their own words and order. It leaves out one-off orders,
// questions, complaints, pasted text, and whatever was partly redacted.
func Rules(text string) []memory.Statement {
	var rules []memory.Statement
	seen := map[string]bool{}
	for _, p := range ownPassages(text) {
		for _, s := range sentences(p.text) {
			if len(s.text) > maxRule || strings.Contains(s.text, redact.Redacted) || strings.Contains(s.text, redact.Private) {
				continue
			}
			rule, ok := stated(s, p.lasting)
			if !ok {
				continue
			}
			if key := Key(rule.Content); !seen[key] {
				seen[key] = true
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// stated returns the rule in a sentence. With lasting set, the sentence is an
// item in a list that was announced as rules.
func stated(s sentence, lasting bool) (memory.Statement, bool) {
	judge := english
	if isCJK(s.masked) {
		judge = chineseOrJapanese
	}
	rule, ok := judge(s, lasting)
	if !ok {
		return memory.Statement{}, false
	}
	st := Describe(rule.text)
	// Without its lead-in, "from now on all dates are in UTC" reads as a plain fact.
	if st.Category == memory.Architecture && (lasting || normative.in(s.masked)) {
		st.Category = memory.Preference
	}
	return st, true
}

// A pattern is a regular expression that is compiled on first use, so that a
// process which never curates does not pay for it.
type pattern func() *regexp.Regexp

// lazy joins the alternatives into one pattern.
func lazy(alternatives ...string) pattern {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.Join(alternatives, "|"))
	})
}

func (p pattern) in(s string) bool { return p().MatchString(s) }

// end returns where the first match in s ends, or 0.
func (p pattern) end(s string) int {
	if m := p().FindStringIndex(s); m != nil {
		return m[1]
	}
	return 0
}

// A wordList is a set of words, each between spaces.
type wordList string

func (l wordList) has(word string) bool { return strings.Contains(string(l), " "+word+" ") }
