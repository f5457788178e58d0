package verify

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kaptinlin/jsonrepair"
)

const (
	// maxRepair bounds the text that is repaired, in bytes, which takes quadratic time.
	maxRepair = 64 << 10
	// maxCandidates is how many bracketed parts of prose are tried.
	maxCandidates = 16
)

// json checks text against a schema. Where text is not JSON but holds one document
// that fits, or that a repair makes fit, it puts that in its place.
func (r *Report) json(where string, text *string, schema string) {
	syntax := json.Unmarshal([]byte(*text), new(json.RawMessage))
	if syntax == nil {
		r.note(where, validate(*text, schema))
		return
	}
	var fitting string
	var outcome *finding
	failure, longest := invalid(0, "not valid JSON: "+syntax.Error()), 0
	for _, part := range bracketed(*text) {
		document, ok := repair(part)
		if !ok {
			continue
		}
		switch f := validate(document, schema); {
		case f != nil && !f.unsure:
			if len(part) > longest {
				failure, longest = f, len(part)
			}
		case fitting != "" && fitting != document:
			r.note(where, invalid(0, "there are several JSON documents, and one is wanted"))
			return
		default:
			fitting, outcome = document, f
		}
	}
	if len(fitting) <= longest/2 { // "[1]" in the prose does not stand in for a faulty answer
		r.note(where, failure)
		return
	}
	*text, r.Repaired = fitting, true
	r.note(where, outcome)
}

// bracketed returns the outermost objects and arrays in prose, after any thinking. If
// the last is never closed it returns none: the reply was cut off, and to close it
// would pass off a part as the whole.
func bracketed(text string) (parts []string) {
	if before, after, ok := strings.Cut(text, "</think>"); ok && strings.HasPrefix(strings.TrimSpace(before), "<think>") {
		text = after
	}
	for {
		start := strings.IndexAny(text, "{[")
		if start < 0 {
			return parts
		}
		n := extent(text[start:])
		if n < 0 || len(parts) == maxCandidates {
			return nil
		}
		parts, text = append(parts, text[start:start+n]), text[start+n:]
	}
}

// extent returns the length of the bracketed text that starts text, or -1.
func extent(text string) int {
	var quote, previous byte
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0, c <= ' ':
			continue
		case c == '"', c == '\'' && strings.IndexByte("{[,:", previous) >= 0:
			quote = c
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
		previous = text[min(i, len(text)-1)]
	}
	return -1
}

// repair mends spelling: quotes, commas, comments and Python's constants. It refuses
// to make up a missing value, to drop an ellipsis, or to read prose as a list.
func repair(text string) (document string, ok bool) {
	if json.Valid([]byte(text)) {
		return text, true
	}
	if len(text) > maxRepair || text[0] == '[' && !strings.ContainsAny(strings.TrimSpace(text[1:])[:1], `{["'-0123456789`) {
		return "", false
	}
	document, err := mend(text)
	nulls := strings.Count(text, "null") + strings.Count(text, "None")
	return document, err == nil && json.Valid([]byte(document)) &&
		strings.Count(document, "null")+strings.Count(document, "None") <= nulls && strings.Count(document, "...") == strings.Count(text, "...")
}

// mend keeps a fault of the library on a model's odd output from ending the request.
func mend(text string) (document string, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("repair JSON: %v", fault)
		}
	}()
	return jsonrepair.Repair(text)
}
