package evaluate

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/source/history"
)

//go:embed scenarios/*.yaml
var builtIn embed.FS

// A Scenario is a conversation and the questions that are asked after it.
type Scenario struct {
	Name         string
	conversation conversation
	questions    []question
}

type question struct {
	Question string   `yaml:"question"`
	Expect   literals `yaml:"expect"`   // a right answer has all of these
	Answer   string   `yaml:"answer"`   // for the model to judge by, if there are none
	Evidence string   `yaml:"evidence"` // words of the conversation that give the answer

	place string // file:line
	depth int
}

// BuiltIn returns the scenarios that ship with Lore.
func BuiltIn() (scenarios []Scenario, err error) {
	files, _ := builtIn.ReadDir("scenarios") // embedded files can be read
	for _, file := range files {
		data, _ := builtIn.ReadFile("scenarios/" + file.Name())
		s, err := parse(file.Name(), data)
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, s)
	}
	return scenarios, nil
}

// Load reads a scenario file or a Pi session. The questions of a second file, if one
// is named, replace any that the first has.
func Load(transcript, questions string) (Scenario, error) {
	s, err := read(transcript)
	if err != nil {
		return s, err
	} else if s.conversation == nil {
		return s, fmt.Errorf("%s holds no conversation", transcript)
	}
	if questions != "" {
		asked, err := read(questions)
		if s.questions = asked.questions; err != nil {
			return s, err
		}
	}
	if s.questions == nil {
		return s, fmt.Errorf("%s holds no questions; name a file of them with --questions", cmp.Or(questions, transcript))
	}
	return s, nil
}

func read(path string) (Scenario, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Scenario{}, err
	}
	if !strings.EqualFold(filepath.Ext(path), ".jsonl") {
		return parse(path, data)
	}
	events, err := history.ReadPi(bytes.NewReader(data))
	if err != nil {
		return Scenario{}, fmt.Errorf("%s: %w", path, err)
	}
	return scenarioOf(path, events), nil
}

func scenarioOf(path string, events []memory.Event) Scenario {
	s := Scenario{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	if len(events) > 0 {
		s.conversation = conversationOf(events, "call")
	}
	return s
}
