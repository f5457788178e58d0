package exact

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	thisJSON = `(?:this |the following |the )?json`
	// maxIndent bounds the depth of what is pretty-printed, which grows with its square.
	maxIndent = 32
)

var jsonChore = pattern(`(?:please )?(?:` +
	`(is (?:this|the following) (?:valid json|json valid)|(?:validate|check) ` + thisJSON + `|check (?:if|whether) this is valid json)|` +
	`((?:pretty[- ]?print|prettify|format|indent) ` + thisJSON + `)|((?:minify|compact) ` + thisJSON + `))[\s:?.]*`)

// onJSON takes an instruction and then one object or array, which may be fenced.
func onJSON(prompt string) (string, bool) {
	start := strings.IndexAny(prompt[:min(len(prompt), 80)], "{[`")
	if start < 0 {
		return "", false
	}
	m := jsonChore().FindStringSubmatch(prompt[:start])
	document := unfenced(prompt[start:])
	if m == nil || document == "" || !strings.ContainsAny(document[:1], "{[") {
		return "", false
	}
	var out bytes.Buffer
	err := json.Unmarshal([]byte(document), new(json.RawMessage))
	switch {
	case m[1] != "" && err == nil:
		return "Valid JSON.", true
	case m[1] != "":
		return fault(document, err)
	case err != nil: // whoever asks to format it wants it mended
		return "", false
	case m[3] != "":
		err = json.Compact(&out, []byte(document))
	case depth(document) > maxIndent:
		return "", false
	default:
		err = json.Indent(&out, []byte(document), "", "  ")
	}
	return "```json\n" + out.String() + "\n```", err == nil
}

func unfenced(text string) string {
	for _, fence := range [][2]string{{"```json", "```"}, {"```", "```"}, {"`", "`"}} {
		if inner, ok := strings.CutPrefix(text, fence[0]); ok {
			if inner, ok = strings.CutSuffix(inner, fence[1]); ok && !strings.Contains(inner, "```") {
				return strings.TrimSpace(inner)
			}
		}
	}
	return text
}

// depth is how deeply brackets nest, counting those in strings too.
func depth(document string) (deepest int) {
	open := 0
	for _, c := range []byte(document) {
		switch c {
		case '[', '{':
			open++
			deepest = max(deepest, open)
		case ']', '}':
			open = max(0, open-1)
		}
	}
	return deepest
}

// fault says where a document goes wrong, unless what is wrong may be that the
// person went on writing after it.
func fault(document string, err error) (string, bool) {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok || strings.Contains(err.Error(), "top-level") || strings.Contains(err.Error(), "max depth") {
		return "", false
	}
	if !strings.ContainsAny(document[len(document)-1:], "}]") && !strings.Contains(err.Error(), "unexpected end") {
		return "", false
	}
	before := document[:max(0, syntax.Offset-1)]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("Invalid JSON: %v (line %d, column %d).", err, strings.Count(before, "\n")+1, column), true
}
