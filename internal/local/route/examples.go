package route

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// An Example is a prompt with the route that it should take: Specialist or Primary.
type Example struct {
	Route  Route
	Prompt string
	Weight int // how many examples it counts for; 0 is 1
}

// OwnWeight is the weight of a user's example beside the built-in ones, so that a few can overrule them.
const OwnWeight = 5

//go:embed examples.tsv
var builtinExamples string

// BuiltinExamples returns the model-labelled prompts that Builtin was trained on.
func BuiltinExamples() []Example {
	examples, err := ParseExamples(builtinExamples)
	if err != nil {
		panic(err)
	}
	return examples
}

var (
	labelled = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[\s\pZ,;]*"?(specialist|primary)"?[\pZ]*[\t,;:|\pZ][\pZ\t]*`)
	})
	// cell is a prompt as a spreadsheet quotes it, which may run over lines.
	cell = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"((?:[^"]|"")*)"[\t ,;]*(?:\n|$)`) })
	// heading is a row of column names, or a spreadsheet's note of its separator.
	heading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:\W*(?:route|label)\W+(?:prompt|text)\W*|sep=.)$`)
	})
)

// ParseExamples reads one example a line: "specialist" or "primary", a tab, comma,
// semicolon, colon or space, and the prompt, in which \n is a line break. Lines that
// start with # are comments. A spreadsheet's export of the two columns reads the same.
func ParseExamples(text string) (examples []Example, err error) {
	for n, rest := 1, text; rest != ""; n++ {
		line, after, _ := strings.Cut(rest, "\n")
		label := labelled().FindStringSubmatch(line)
		if bare := strings.Trim(line, "\r\t ,;\""); bare == "" || bare[0] == '#' || len(examples) == 0 && heading().MatchString(strings.TrimSpace(line)) {
			rest = after
			continue
		} else if label == nil {
			return nil, fmt.Errorf(`line %d: expected "specialist" or "primary" and then a prompt, found %.40q`, n, line)
		}
		prompt := line[len(label[0]):]
		if quoted := cell().FindStringSubmatch(rest[len(label[0]):]); quoted != nil {
			prompt, after = strings.ReplaceAll(quoted[1], `""`, `"`), rest[len(label[0])+len(quoted[0]):]
			n += strings.Count(prompt, "\n")
		}
		if prompt = strings.TrimSpace(strings.ReplaceAll(prompt, `\n`, "\n")); prompt == "" {
			return nil, fmt.Errorf("line %d: the prompt is missing", n)
		}
		examples, rest = append(examples, Example{Route: Route(strings.ToUpper(label[1])), Prompt: prompt}), after
	}
	if len(examples) == 0 {
		return nil, errors.New("there are no examples")
	}
	return examples, nil
}
