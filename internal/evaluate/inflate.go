package evaluate

import (
	"bytes"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
)

//go:embed filler.tmpl
var fillerTemplate string

// inflate pads a conversation to about a number of tokens with unrelated work,
// shared evenly between the gaps before the person's turns. The result depends only
// on the arguments.
func (c conversation) inflate(tokens int) (inflated conversation, err error) {
	missing, gaps := tokens-c.tokens(), 0
	for _, r := range c[1:] {
		if r.user != "" {
			gaps++
		}
	}
	filler := newFiller(uint64(c.tokens()))
	pad := func(share int) {
		for goal := missing - share; missing > goal && err == nil; {
			var turn conversation
			turn, err = filler(fmt.Sprint("fill", len(inflated)))
			inflated, missing = append(inflated, turn...), missing-turn.tokens()
		}
	}
	for i, r := range c {
		if i > 0 && r.user != "" {
			pad(missing / gaps)
			gaps--
		}
		inflated = append(inflated, r)
	}
	pad(missing) // a conversation of one turn has no gap
	return inflated, err
}

// newFiller returns a source of whole turns, whose calls' ids start with a prefix.
func newFiller(seed uint64) func(prefix string) (conversation, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	turn := template.Must(template.New("filler").Funcs(template.FuncMap{
		"number": func(least, most int) int { return least + random.IntN(most-least+1) },
		"hex":    func() string { return fmt.Sprintf("%07x", random.IntN(1<<28)) },
		"title":  func(word string) string { return strings.ToUpper(word[:1]) + word[1:] },
		"pick": func(choices string) string {
			all := strings.Split(choices, "|")
			return all[random.IntN(len(all))]
		},
	}).Parse(fillerTemplate))
	return func(prefix string) (conversation, error) {
		var text bytes.Buffer
		var steps []yaml.Node
		if err := turn.Execute(&text, nil); err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(text.Bytes(), &steps); err != nil {
			return nil, fmt.Errorf("filler: %w", err)
		}
		events, err := eventsOf(steps)
		c := conversationOf(events, prefix)
		for i := range c {
			c[i].filler = true
		}
		return c, err
	}
}
