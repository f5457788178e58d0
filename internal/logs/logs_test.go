package logs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type refusal string

func (r refusal) Error() string  { return "provider answered 400: " + string(r) }
func (r refusal) Echoed() string { return string(r) }

func TestTheLogHoldsNoSecretAndNoEcho(t *testing.T) {
	path, key := filepath.Join(t.TempDir(), "new", "lore.log"), "lore_sk_"+strings.Repeat("aB3", 14)
	var console strings.Builder
	failure := errors.Join(refusal("bad input: my diary"), fmt.Errorf("refine: %w", refusal("flagged: my letters")), errors.New("postgres://lore:hunter2hunter2@db/lore"))
	log := New(path, &console)
	log.Warn("key "+key, "url", "/p/"+key+"/v1/messages", "error", failure)
	log.Debug("request")
	written, err := os.ReadFile(path)
	if err != nil || strings.Count(string(written), "\n") != 2 || strings.Count(console.String(), "\n") != 1 {
		t.Fatalf("%v\n%s\n%s", err, written, &console)
	}
	for _, text := range []string{string(written), console.String()} {
		leaks := func(secret string) bool { return strings.Contains(text, secret) }
		if slices.ContainsFunc([]string{key[8:], "diary", "letters", "hunter2"}, leaks) || !strings.Contains(text, "refine: provider answered 400") {
			t.Error(text)
		}
	}
}

func TestAReaderGetsEachLineOnceAcrossRotations(t *testing.T) {
	for every := 1; every <= 9; every++ {
		f := &file{path: filepath.Join(t.TempDir(), "lore.log"), limit: 200}
		follower := NewReader(f.path)
		next := func(r *Reader) []string {
			lines, err := r.Next()
			if err != nil {
				t.Fatal(err)
			}
			return lines
		}
		var written, read []string
		for i := range 105 {
			if i%every == 0 {
				read = append(read, next(follower)...)
			}
			written = append(written, fmt.Sprintf("line %14d\n", i))
			if _, err := f.Write([]byte(written[i])); err != nil {
				t.Fatal(err)
			}
		}
		if read = append(read, next(follower)...); !slices.Equal(read, written) {
			t.Fatalf("looking at every %d lines: %q", every, read)
		}
		if kept := next(NewReader(f.path)); !slices.Equal(kept, written[90:]) {
			t.Fatalf("kept: %q", kept)
		}
		os.Remove(f.path)
		f.Write([]byte("after it was deleted\nhalf a li"))
		if lines := next(follower); !slices.Equal(lines, []string{"after it was deleted\n"}) {
			t.Fatalf("then: %q", lines)
		}
	}
}
