package recall

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
)

// Marks are terms that say what kind of message has them. No text gives one, since none
// starts with a letter or a digit.
const (
	AskingMark = "§ask"  // it asks something
	DatedMark  = "§when" // it says when something happened
	LinkMark   = "§link" // a person relates entities in it
)

// SpeakerMark is the mark of the messages whose speaker's name has a term.
func SpeakerMark(term string) string { return "§by" + term }

// timeWords are terms.
var timeWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`yesterday today tomorrow tonight ago sinc week weekend month year
		monday tuesday wednesday thursday friday saturday sunday
		januari februari march april june juli august septemb octob novemb decemb`) {
		words[word] = true
	}
	return words
}()

// IndexEvent returns the terms and marks under which an event is found.
func (a *Analyzer) IndexEvent(e memory.Event) string {
	terms := a.Index(e.Plain())
	if e.Kind != memory.Message {
		return terms
	}
	var marks []string
	// A long message that has a question mark somewhere is not a question.
	if strings.ContainsAny(e.Text[max(0, len(e.Text)-passageBytes/3):], "?？") {
		marks = append(marks, AskingMark)
	}
	for term := range strings.FieldsSeq(terms[:min(len(terms), 4*passageBytes)]) {
		if timeWords[term] {
			marks = append(marks, DatedMark)
			break
		}
	}
	names, _ := a.analyze(Speaker(e))
	for _, term := range slices.Compact(names) {
		marks = append(marks, SpeakerMark(term))
	}
	return terms + " " + strings.Join(marks, " ")
}

// Speaker returns who said a message: the name that its payload gives, or that stands
// before its text as in a transcript, or else its agent.
func Speaker(e memory.Event) string {
	const maxName = 40
	given := gjson.GetBytes(e.Payload, "name").Str
	given = cmp.Or(given, gjson.GetBytes(e.Payload, "speaker").Str)
	if given != "" && len(given) <= maxName {
		return given
	}
	return cmp.Or(labelOf(e.Text[:min(len(e.Text), 2*maxName)]), e.Agent)
}

// labelOf finds "Ada" in "Ada: hello" and in "[9:30] Ada Lovelace: hello".
func labelOf(text string) string {
	if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "(") {
		text = text[strings.IndexAny(text, "])")+1:]
	}
	label, _, found := strings.Cut(text, ": ")
	words := strings.Fields(label)
	unlikeName := func(word string) bool {
		return !unicode.IsUpper([]rune(word)[0]) || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
	}
	if !found || len(words) > 2 || slices.ContainsFunc(words, unlikeName) {
		return ""
	}
	return strings.Join(words, " ")
}
