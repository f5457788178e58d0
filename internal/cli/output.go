package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/lore/lore/internal/memory"
)

// print writes a value as JSON if that was asked for, and else calls text, whose
// tabs line up as columns.
func (a *app) print(value any, text func(io.Writer)) error {
	if a.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	text(table)
	return table.Flush()
}

func (a *app) warnf(format string, args ...any) {
	fmt.Fprintln(a.stderr, "lore:", harmless(fmt.Sprintf(format, args...)))
}

// harmless keeps stored text from steering the terminal or the table.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\t", "    "))
}

// indented returns stored text as a block under a heading.
func indented(text string) string {
	return "  " + strings.ReplaceAll(harmless(strings.TrimSpace(text)), "\n", "\n  ")
}

// cell returns the start of stored text, for a table.
func cell(text string) string { return memory.Clip(memory.OneLine(text), 80) }

// short returns enough of an id to name it, also where ids start with the time.
func short(id string) string { return memory.OneLine(id[:min(len(id), 13)]) }

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

var errNoTerminal = errors.New("there is no terminal to ask on")

// ask puts a question to the person at the terminal.
func (a *app) ask(question string) (string, error) {
	if !term.IsTerminal(int(a.stdin.Fd())) {
		return "", errNoTerminal
	}
	fmt.Fprint(a.stderr, harmless(question), " ")
	answer, err := bufio.NewReader(a.stdin).ReadString('\n')
	if err != nil {
		return "", errors.New("no answer was given")
	}
	return strings.ToLower(strings.TrimSpace(answer)), nil
}

// confirm asks before something is destroyed or spent. The error starts with refused.
func (a *app) confirm(yes bool, question, refused string) error {
	if yes {
		return nil
	}
	switch answer, err := a.ask(question + " [y/N]"); {
	case errors.Is(err, errNoTerminal):
		return fmt.Errorf("%s: %w; pass --yes to go ahead", refused, err)
	case answer != "y" && answer != "yes":
		return errors.New(refused)
	}
	return nil
}
