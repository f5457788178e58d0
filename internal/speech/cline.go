package speech

import (
	"strings"

	"github.com/lore/lore/internal/memory"
)

// Cline calls tools in plain text. A result is a user's text that starts with
// "[tool for 'argument'] Result:" and may run on through the message's other
// blocks, and a person's words come wrapped in a tag.

// A reading attributes the texts of one user message, in order.
type reading struct {
	// rest, if set, is the origin of what would otherwise pass for a person's.
	rest memory.Origin
	// asked is set where a person's answer may be found in it. A file may hold the
	// same tags, so that is only after the tools that put a question.
	asked bool
}

var questions = map[string]bool{"attempt_completion": true, "ask_followup_question": true, "plan_mode_respond": true}

func (r *reading) read(text string, say func(memory.Origin, string)) {
	text = strings.TrimSpace(text)
	if tool, ok := resultOf(text); ok {
		if r.rest, r.asked = memory.FromTool, questions[tool]; r.asked {
			r.rest = memory.FromClient
		}
	} else if strings.HasPrefix(text, "[TASK RESUMPTION]") {
		r.rest, r.asked = memory.FromClient, true
	}
	for origin, piece := range attribute(text) {
		if origin != memory.FromPerson {
			say(origin, piece)
			continue
		}
		before, words, after, wrapped := unwrap(strings.TrimSpace(piece))
		switch {
		case wrapped && (r.asked || r.rest == "" && before+after == ""):
			say(r.rest, before)
			say(memory.FromPerson, words)
			say(r.rest, after)
		case r.rest != "":
			say(r.rest, piece)
		default:
			say(origin, piece)
		}
	}
}

// resultOf returns the tool whose result a text starts with.
func resultOf(text string) (tool string, ok bool) {
	if !strings.HasPrefix(text, "[") {
		return "", false
	}
	const maxHeading = 4 << 10 // it quotes a command, which may have several lines
	heading, _, found := strings.Cut(text[1:min(len(text), maxHeading)], "] Result:")
	tool, _, _ = strings.Cut(heading, " ")
	return tool, found && strings.Contains(tool, "_")
}

// unwrap splits text around the first of the tags that hold a person's words.
func unwrap(text string) (before, words, after string, ok bool) {
	for _, tag := range []string{"task", "feedback", "answer", "user_message"} {
		if before, words, ok = strings.Cut(text, "<"+tag+">\n"); ok {
			words, after, ok = strings.Cut(words, "\n</"+tag+">")
			return before, words, after, ok
		}
	}
	return "", "", "", false
}
