// Package entity reads the names of people, services, repositories and tools out of
// plain statements, with their other names and how they relate. It does no I/O.
//
// Entities are not stored. They are read from the texts that a reader may see, each
// time, so they cannot outlive their sources or reach further than those do.
package entity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Relation is how a link's subject stands to its object.
type Relation string

// The relations.
const (
	Alias     Relation = "is also called"
	Owns      Relation = "owns"
	Maintains Relation = "maintains"
	DependsOn Relation = "depends on"
	Calls     Relation = "calls"
)

// A Link is one statement about two names.
type Link struct {
	Subject  string
	Relation Relation
	Object   string
	Source   Source
}

// A Source is the fact or the message that states a link.
type Source struct {
	ID    string // with its prefix
	RunID string
	Seq   int64
	Time  time.Time
}

// An Entity is one thing, by all of its names.
type Entity struct {
	ID    string   // the Key of its first name
	Names []string // the one that the others stand for comes first
	// Related are the other names in its links.
	Related []string
	Links   []Link
}

// Gather groups links into entities. Of links that say the same, the oldest counts.
//
// A name that stands for two things does not make them one: it is a name of both.
func Gather(links []Link) (entities []Entity) {
	var g graph
	for _, link := range slices.SortedStableFunc(slices.Values(links), func(a, b Link) int { return cmp.Compare(a.Source.Seq, b.Source.Seq) }) {
		g.add(link)
	}
	for _, key := range g.order {
		if g.nodes[key].alias {
			continue
		}
		e, own := Entity{ID: key}, g.namesOf(key)
		var at []int
		for _, k := range own {
			e.Names, at = append(e.Names, g.nodes[k].name), append(at, g.nodes[k].links...)
		}
		slices.Sort(at)
		for _, i := range slices.Compact(at) {
			link := g.links[i]
			if link.Relation == Alias && !slices.Contains(own, Key(link.Subject)) {
				continue
			}
			e.Links = append(e.Links, link)
			for _, k := range []string{Key(link.Subject), Key(link.Object)} {
				if other := g.nodes[k].name; !slices.Contains(own, k) && !slices.Contains(e.Related, other) {
					e.Related = append(e.Related, other)
				}
			}
		}
		entities = append(entities, e)
	}
	return entities
}

// A graph has a node for each name, by its Key. Its aliases form no circle.
type graph struct {
	nodes map[string]*node
	order []string
	links []Link
	said  map[[3]string]bool
}

type node struct {
	name    string
	alias   bool     // it stands for another
	aliases []string // that stand for it
	links   []int
}

func (g *graph) add(link Link) {
	if g.nodes == nil {
		g.nodes, g.said = map[string]*node{}, map[[3]string]bool{}
	}
	from, to := Key(link.Subject), Key(link.Object)
	what := [3]string{from, string(link.Relation), to}
	if from == to || g.said[what] || link.Relation == Alias && slices.Contains(g.namesOf(to), from) {
		return
	}
	subject, object := g.node(from, link.Subject), g.node(to, link.Object)
	if link.Relation == Alias {
		subject.aliases, object.alias = append(subject.aliases, to), true
	}
	subject.links, object.links = append(subject.links, len(g.links)), append(object.links, len(g.links))
	g.links, g.said[what] = append(g.links, link), true
}

func (g *graph) node(key, name string) *node {
	if g.nodes[key] == nil {
		g.nodes[key], g.order = &node{name: name}, append(g.order, key)
	}
	return g.nodes[key]
}

// namesOf returns a key and the keys that stand for it, up to a limit.
func (g *graph) namesOf(key string) []string {
	const maxNames = 32
	keys := []string{key}
	for i := 0; i < len(keys) && g.nodes[keys[i]] != nil; i++ {
		for _, alias := range g.nodes[keys[i]].aliases {
			if len(keys) < maxNames && !slices.Contains(keys, alias) {
				keys = append(keys, alias)
			}
		}
	}
	return keys
}

// In reports whether a query holds one of the entity's names, and returns the longest
// such name and the rest of the query's words.
func (e Entity) In(query string) (name, rest string, ok bool) {
	words, longest := "-"+strings.Join(wordsOf(query), "-")+"-", 0
	for _, n := range e.Names {
		if before, after, found := strings.Cut(words, "-"+Key(n)+"-"); found && len(Key(n)) > longest {
			name, rest, longest = n, strings.Join(wordsOf(before+" "+strings.TrimPrefix(after, "service-")), " "), len(Key(n))
		}
	}
	return name, rest, longest > 0
}

// Text describes the entity: its name, and a line for each link with its source.
func (e Entity) Text() string {
	text := e.Names[0]
	for _, link := range e.Links {
		text += fmt.Sprintf("\n- %s %s %s (%s)", link.Subject, link.Relation, link.Object, link.Source.ID)
	}
	return text
}
