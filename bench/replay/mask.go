package main

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	// unmaskedTurns is how many of the latest turns masking leaves alone.
	unmaskedTurns = 10
	// maxArgument is the size of the longest argument that masking keeps.
	maxArgument = 200
	omitted     = "[omitted]"
)

// masking returns what fits in a number of bytes if tool output and bulky arguments
// are masked, oldest first and no further than needed. If that is not enough, the
// oldest turns are dropped.
func masking(turns []turn, room int) []turn {
	turns = slices.Clone(turns)
	excess := size(turns...) - room
	for i := 0; i < len(turns)-unmaskedTurns && excess > 0; i++ {
		masked := turns[i].masked()
		excess -= size(turns[i]) - size(masked)
		turns[i] = masked
	}
	return tail(turns, room)
}

func (t turn) masked() turn {
	t.reply.Calls, t.results = slices.Clone(t.reply.Calls), slices.Clone(t.results)
	for i, c := range t.reply.Calls {
		var arguments map[string]json.RawMessage
		if json.Unmarshal([]byte(c.Arguments), &arguments) == nil {
			for _, value := range arguments {
				if len(value) > maxArgument {
					t.reply.Calls[i].Arguments = strings.Replace(t.reply.Calls[i].Arguments, string(value), `"`+omitted+`"`, 1)
				}
			}
		}
		t.results[i].text = omitted
	}
	return t
}

// textOf returns the turns' text, ready for matching.
func textOf(turns []turn) string {
	var texts []string
	for _, t := range turns {
		texts = append(texts, t.texts()...)
	}
	return squeeze(strings.Join(texts, "\n"))
}
