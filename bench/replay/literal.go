package main

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// A class is a kind of literal.
type class string

const (
	changedPath class = "paths changed"
	errorLine   class = "error lines"
	commitID    class = "commit ids"
	sentence    class = "the user's sentences"
)

var classes = []class{changedPath, errorLine, commitID, sentence}

// A literal is a string that an agent may need exactly as it was.
type literal struct {
	class class
	text  string
	// depth is the share of the conversation that follows the last turn it was drawn from.
	depth float64
}

// A line or a sentence is a literal only between these lengths.
const minWords, maxBytes = 4, 300

var (
	errorPattern  = regexp.MustCompile(`^(\w*Error|error|ERROR|fatal|panic)( ?\[\w+\])?: |[:-] error( [A-Z]+\d+)?: |^npm (ERR!|error) |^(--- )?FAIL\b`)
	commitPattern = regexp.MustCompile(`(?m)^(?:\[\S+ |commit |\* )?([0-9a-f]{7,40})(?:[] ]|$)`)
	sentenceEnd   = regexp.MustCompile(`[.?!]\s+|[.?!]$|\n`)
)

// literalsOf draws the distinct literals of a conversation. Its rules share nothing
// with Lore's distiller, and know nothing of what that keeps.
func literalsOf(turns []turn) (literals []literal) {
	index := map[string]int{}
	whole := size(turns...)
	after := whole
	for _, t := range turns {
		after -= size(t)
		t.draw(func(c class, text string) {
			text = squeeze(text)
			if _, known := index[text]; !known {
				index[text], literals = len(literals), append(literals, literal{class: c, text: text})
			}
			literals[index[text]].depth = float64(after) / float64(whole)
		})
	}
	return literals
}

func (t turn) draw(found func(class, string)) {
	prose := func(c class, text string) {
		if len(strings.Fields(text)) >= minWords && len(text) <= maxBytes {
			found(c, text)
		}
	}
	for _, p := range t.said {
		for _, s := range sentenceEnd.Split(p.text, -1) {
			if p.typed {
				prose(sentence, s)
			}
		}
	}
	for i, call := range t.reply.Calls {
		result := t.results[i]
		switch path := gjson.Get(call.Arguments, "path").Str; {
		case call.Name == "bash":
			for line := range strings.Lines(result.text) {
				if line = strings.TrimSpace(line); errorPattern.MatchString(line) {
					prose(errorLine, line)
				}
			}
		case result.failed:
			first, _, _ := strings.Cut(result.text, "\n")
			prose(errorLine, first)
		case (call.Name == "edit" || call.Name == "write") && path != "":
			found(changedPath, path)
		}
		if strings.Contains(gjson.Get(call.Arguments, "command").Str, "git ") {
			for _, match := range commitPattern.FindAllStringSubmatch(result.text, -1) {
				found(commitID, match[1])
			}
		}
	}
}

// squeeze makes each run of white space one space. It is the only difference that
// a match allows.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
