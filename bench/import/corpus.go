package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// varying matches what tells one conversation from another: a part of a UUID or of
// a call's id, and the year of a time. Each group has four characters to replace.
var varying = regexp.MustCompile(`"[0-9a-f]{4}([0-9a-f]{4})-[0-9a-f]{4}-|"(?:toolu|call)_(\w{4})|(?:"|started at )(20\d\d)-\d\d-\d\d[T ]`)

// A sample is a history that can be copied as another conversation.
type sample struct {
	name  string
	text  []byte
	spans [][]int
	rare  []int // where its rare words end
}

// long matches a word of prose or code. Next to a quote it may be part of the format.
var long = regexp.MustCompile(`[A-Za-z]{6,}[a-z]"?`)

// rareWords returns where the words end that a text has at most three times.
func rareWords(text []byte) (ends []int) {
	places := map[string][]int{}
	for _, at := range long.FindAllIndex(text, -1) {
		if word := string(text[at[0]:at[1]]); !strings.HasSuffix(word, `"`) && !bytes.HasSuffix(text[:at[0]], []byte(`"`)) {
			places[word] = append(places[word], at[1])
		}
	}
	for _, at := range places {
		if len(at) <= 3 {
			ends = append(ends, at...)
		}
	}
	return ends
}

// vary makes the text that of copy n. Its rare words become new ones, so that the
// vocabulary grows, as that of real histories does.
func (s sample) vary(n int) {
	for _, end := range s.rare {
		if n > 0 {
			s.text[end-2], s.text[end-1] = byte('a'+n/26%26), byte('a'+n%26)
		}
	}
	id, year := fmt.Sprintf("%04x", n%0x10000), fmt.Sprint(2025-n%1000)
	for _, at := range s.spans {
		for group, text := range []string{id, id, year} {
			if start := at[2+2*group]; start >= 0 {
				copy(s.text[start:], text)
			}
		}
	}
}

// repeat fills a folder with copies of the files, and returns their size.
func (b bench) repeat(dir string) (size int, err error) {
	var samples []sample
	for i, path := range b.files {
		text, err := os.ReadFile(path)
		if err != nil {
			return 0, err
		}
		samples = append(samples, sample{fmt.Sprint(i, "-", filepath.Base(path)), append(text, '\n'), varying.FindAllSubmatchIndex(text, -1), rareWords(text)})
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return 0, err
	}
	for n := 0; size < b.megabytes*1e6; n++ {
		for _, s := range samples {
			if s.vary(n); !b.joined {
				s.name = fmt.Sprint(n, "-", s.name)
			}
			f, err := os.OpenFile(filepath.Join(dir, s.name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
			if err != nil {
				return 0, err
			}
			written, err := f.Write(s.text)
			if err := errors.Join(err, f.Close()); err != nil {
				return 0, err
			}
			size += written
		}
	}
	return size, nil
}

// parseAll is the baseline: it reads every line, and decodes those that are JSON.
func parseAll(dir string) error {
	entries, err := os.ReadDir(dir)
	for i := 0; err == nil && i < len(entries); i++ {
		err = parse(filepath.Join(dir, entries[i].Name()))
	}
	return err
}

func parse(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for lines := bufio.NewReader(f); ; {
		line, err := lines.ReadBytes('\n')
		if strings.HasSuffix(path, ".jsonl") {
			var record any
			_ = json.Unmarshal(line, &record) // an import goes on past a broken line too
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
