package ui

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/recall"
)

type searchPage struct {
	Query, Session string
	Scope          recall.Scope
	Results        []result
	// Lexical and Degraded are as in engine.Findings.
	Lexical  string
	Degraded []string
}

// A result is something that recall can return.
type result struct {
	recall.Result
	Spans []span
}

// FromTool reports whether it is a tool's call or output, which reads best as code.
func (r result) FromTool() bool {
	return r.Kind == "event" && (strings.HasSuffix(r.Source, " call") || strings.HasSuffix(r.Source, " output"))
}

// Link returns the page that has the whole of it. What has none is searched for by its id.
func (r result) Link() string {
	prefix, id := memory.SplitID(r.ID)
	switch lent := len(r.Quotes) == 1 && strings.Contains(r.Quotes[0], "/"); {
	case prefix == memory.FactPrefix && !lent:
		return "knowledge/" + url.PathEscape(id)
	case prefix == memory.ObservationPrefix:
		return "observations/" + id
	case prefix == memory.EventPrefix:
		return "events/" + id
	}
	return "search?q=" + url.QueryEscape(r.ID)
}

var blankLines = regexp.MustCompile(`\n\s*\n`)

func (v *visit) search() (err error) {
	const mostResults, mostShown = 20, 20 << 10
	p := searchPage{Query: v.query("q"), Session: v.query("session")}
	if p.Scope, err = recall.ParseScope(v.query("scope")); err != nil {
		return memory.Refuse(memory.InvalidBody, "%v", err)
	}
	if p.Query == "" {
		return v.render("search", "Search", p)
	}
	found, err := v.Engine.Search(v.ctx, v.actor, p.Query, p.Scope, p.Session, mostResults)
	if err != nil {
		return err
	}
	query := recall.Parse(p.Query)
	p.Lexical, p.Degraded = found.Lexical, found.Degraded
	for _, r := range found.Results {
		shown := result{Result: r}
		for piece, matches := range query.Matches(blankLines.ReplaceAllString(readable(memory.Clip(r.Text, mostShown)), "\n")) {
			if shown.Spans = append(shown.Spans, span{Text: piece}); matches {
				shown.Spans[len(shown.Spans)-1].Kind = "mark"
			}
		}
		p.Results = append(p.Results, shown)
	}
	return v.render("search", "Search", p)
}
