// Router measures how often prompts are routed as labelled after the gate, how many
// are kept from the primary, and how long a decision takes.
//
//	go run ./bench/router [-gsm8k FILE] [-mtbench FILE]
//
// The baselines are to send everything to the primary, and to send it all but short prompts.
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/local/route"
)

//go:embed heldout.tsv
var heldOut string

func main() {
	log.SetFlags(0)
	gsm8k := flag.String("gsm8k", "", "GSM8K's problems, as a JSON Lines `file`")
	mtBench := flag.String("mtbench", "", "MT-Bench's question.jsonl `file`")
	flag.Parse()
	examples, err := route.ParseExamples(heldOut)
	if err != nil {
		log.Fatal(err)
	}
	start := time.Now()
	route.Builtin()
	fmt.Printf("reading the model: %v, once\n\n", time.Since(start).Round(time.Microsecond))

	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row := func(name string, s route.Score) {
		share := func(n int) float64 { return 100 * float64(n) / float64(s.Total) }
		fmt.Fprintf(out, "%s\t%d\t%.1f%%\t%.1f%%\t%d (%.1f%%)\n", name, s.Total, share(s.Right), share(s.Offloaded), s.Misplaced, share(s.Misplaced))
	}
	fmt.Fprintln(out, "prompts\tcount\tright\toffloaded\twrongly to the specialist")
	row("held out", score(examples, decide))
	for _, gate := range []float64{0.5, 0.9} {
		row(fmt.Sprint("  with a gate of ", gate), score(examples, func(p string) route.Route { return route.Router{Gate: gate}.Decide(p, time.Now()).Route }))
	}
	row("  all to the primary", score(examples, func(string) route.Route { return route.Primary }))
	row("  short ones to the specialist", score(examples, byLength))
	row("training set, cross-validated", route.CrossValidate(nil, route.BuiltinExamples(), route.DefaultGate))
	if *gsm8k != "" {
		row("GSM8K", score(hard(*gsm8k), decide))
	}
	if *mtBench != "" {
		row("MT-Bench maths, coding, reasoning", score(hard(*mtBench), decide))
	}

	fmt.Fprintln(out, "\ndecision\tmedian\t99th percentile")
	var prompts []string
	for _, e := range examples {
		prompts = append(prompts, e.Prompt)
	}
	fmt.Fprintln(out, "held out\t"+timing(prompts))
	fmt.Fprintln(out, "the longest that is read\t"+timing([]string{heldOut[:route.MaxTurn]}))
	fmt.Fprintln(out, "10 MB\t"+timing([]string{strings.Repeat("many words ", 1e6)}))
	out.Flush()
}

func decide(prompt string) route.Route { return route.Router{}.Decide(prompt, time.Now()).Route }

func byLength(prompt string) route.Route {
	if len(prompt) < 80 {
		return route.Specialist
	}
	return route.Primary
}

func score(examples []route.Example, router func(string) route.Route) (s route.Score) {
	for _, e := range examples {
		s.Add(e.Route, router(e.Prompt))
	}
	return s
}

// hard returns a file's first turns of maths, coding and reasoning. It prints every
// exact answer to any turn of the file, for a reader to check.
func hard(path string) (examples []route.Example) {
	text, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	turns, answered := 0, 0
	for line := range strings.Lines(string(text)) {
		for i, turn := range gjson.Get(line, "[question,turns]|@flatten").Array() {
			turns++
			if d := (route.Router{}).Decide(turn.Str, time.Now()); d.Route == route.ToolOnly {
				answered++
				fmt.Printf("%q was answered: %s\n", turn.Str, d.Answer)
			}
			if i == 0 && slices.Contains([]string{"", "math", "coding", "reasoning"}, gjson.Get(line, "category").Str) {
				examples = append(examples, route.Example{Route: route.Primary, Prompt: turn.Str})
			}
		}
	}
	fmt.Printf("%s: exact handlers answered %d of %d turns\n\n", path, answered, turns)
	return examples
}

func timing(prompts []string) string {
	times := make([]time.Duration, 5000)
	for i := range times {
		start := time.Now()
		decide(prompts[i%len(prompts)])
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return fmt.Sprintf("%v\t%v", times[len(times)/2], times[len(times)*99/100])
}
