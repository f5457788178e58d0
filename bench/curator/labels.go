package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	//go:embed labels.tsv
	labels string
	//go:embed blind.tsv
	blindLabels string
)

const (
	written = "written" // the source of a message that is not from a real conversation
	noRule  = "-"
	allRule = "*"
)

// A message is one row of the labels. README.md describes them.
type message struct{ part, source, label, text string }

// load returns the labelled messages, with the text of the real ones read from the folder.
func load(table string, folder fs.FS) ([]message, error) {
	var all []message
	files := map[string][]string{}
	for i, row := range lines(strings.TrimSpace(table))[1:] {
		cells := append(strings.Split(row, "\t"), "")
		if len(cells) < 4 {
			return nil, fmt.Errorf("line %d of the labels has too few columns", i+2)
		}
		m := message{cells[0], cells[1], cells[2], strings.ReplaceAll(cells[3], `\n`, "\n")}
		if m.source != written {
			name, line, _ := strings.Cut(m.source, ":")
			if files[name] == nil {
				data, err := fs.ReadFile(folder, name)
				if err != nil {
					return nil, err
				}
				files[name] = lines(string(data))
			}
			var err error
			if m.text, err = messageAt(files[name], line); err != nil {
				return nil, fmt.Errorf("%s: %w", m.source, err)
			}
		}
		all = append(all, m)
	}
	return all, nil
}

func lines(text string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n")
}

// messageAt returns the user's message that starts at a line of a history of
// Aider, Claude Code or Pi.
func messageAt(file []string, line string) (string, error) {
	n, err := strconv.Atoi(line)
	if err != nil || n < 1 || n > len(file) {
		return "", errors.New("no such line")
	}
	var parts []string
	for _, line := range file[n-1:] {
		text, typed := strings.CutPrefix(line, "####")
		if !typed {
			break
		}
		parts = append(parts, strings.TrimRight(strings.TrimPrefix(text, " "), " "))
	}
	if m := gjson.Get(file[n-1], "message"); parts == nil && m.Get("role").Str == "user" {
		for _, block := range m.Get("content").Array() {
			parts = append(parts, block.Str+block.Get("text").Str)
		}
	}
	if parts == nil {
		return "", errors.New("no user message starts here")
	}
	return strings.Join(parts, "\n"), nil
}
