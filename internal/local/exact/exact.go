// Package exact answers the prompts that need no model: arithmetic, units, dates,
// checks of JSON and chores on strings. It does no I/O.
//
// A prompt is answered only if all of it parses and it can mean one thing. To
// decline costs a model call; to be wrong costs trust.
package exact

import (
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	// maxPrompt bounds a prompt that carries a document or a string, in bytes.
	maxPrompt = 64 << 10
	// maxQuestion bounds any other, and with it the depth of an expression.
	maxQuestion = 400
)

// Answer returns the answer to a prompt, or false if a model should give it. "Today"
// is the day of now in its own time zone.
func Answer(prompt string, now time.Time) (answer string, ok bool) {
	if answer, ok = attempt(prompt, now); !ok {
		return "", false
	}
	return answer, true
}

// attempt's answer, like any handler's, means nothing unless it is ok.
func attempt(prompt string, now time.Time) (answer string, ok bool) {
	if len(prompt) > maxPrompt || !utf8.ValidString(prompt) {
		return "", false
	}
	prompt = strings.TrimSpace(prompt)
	if answer, ok = onJSON(prompt); ok || len(prompt) > maxQuestion {
		return answer, ok
	}
	if strings.ContainsAny(prompt, "\r\n") { // a line that starts with a minus may be an item of a list
		return "", false
	}
	prompt = polite().FindStringSubmatch(prompt)[1]
	if answer, ok = onString(prompt); ok {
		return answer, true
	}
	question := strings.Join(strings.Fields(strings.ReplaceAll(prompt, "’", "'")), " ")
	if answer, ok = onDates(strings.ToLower(question), now); ok {
		return answer, true
	}
	if answer, ok = onUnits(question); ok {
		return answer, true
	}
	return onNumbers(strings.ToLower(question))
}

// polite matches any one line, and captures it without courtesies and final punctuation.
var polite = pattern(`(?:please,? |(?:can|could) you (?:please )?)?(?:tell me )?(.*?)(?:,? please)?\s*(?:\?+|\.)?`)

// pattern returns an expression that matches a whole text in any case. It is compiled
// when first used, so that other commands start no slower.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:` + expr + `)$`) })
}

func yesOrNo(yes bool) string {
	if yes {
		return "Yes"
	}
	return "No"
}
