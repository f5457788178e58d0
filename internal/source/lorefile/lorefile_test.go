package lorefile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/source/lorefile"
)

const sample = `<!-- ours -->

## Long-term Knowledge

### Decision

<!-- lore:1 -->
* **Drop Redis**: it was idle

### Gotcha

<!-- lore:2 -->
* **Émile's port**: set APP\_PORT

<!-- lore:3 -->
* **Zones**: use UTC
`

var sampleEntries = []lorefile.Entry{
	entry("1", "decision", "Drop Redis", "it was idle"),
	entry("2", "gotcha", "Émile's port", "set APP_PORT"),
	entry("3", "gotcha", "Zones", "use UTC"),
}

// handWritten has much of what people do to the file. ´ stands for a backtick.
var handWritten = ticks(`---
tags:
- not an entry
---
# Our project

Some prose.

## Long-term knowledge

- no category yet

### Gotchas:

- **Colon inside:** ´a\*b´ and \d stay, [a link](x) too
  and goes on

  - nested
- **Never** push
lazily continued
1. **Code** — run
´´´sh
### not a heading
* not an entry
´´´

<!--
* commented out
-->

#### Details

<!-- lore:orphan -->

prose

+ under a subheading

### Team Rituals

* **Title alone**

Notes
-----

* foreign
<!-- lore:9 -->
* **Marked**: counts anywhere`)

func ticks(s string) string { return strings.ReplaceAll(s, "´", "`") }

func entry(id string, category memory.Category, title, content string) lorefile.Entry {
	return lorefile.Entry{ID: id, Statement: memory.Statement{Category: category, Title: title, Content: content}}
}

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t failer, text string) *lorefile.File {
	t.Helper()
	f, err := lorefile.Parse([]byte(text))
	must(t, err)
	return f
}

// layouts are the sample as other people and tools save it.
func layouts() map[string]string {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	return map[string]string{
		"plain":       sample,
		"BOM":         "\ufeff" + sample,
		"UTF-16":      utf16,
		"CRLF":        replace("\n", "\r\n"),
		"CR":          replace("\n", "\r"),
		"Prettier":    replace("-->\n* ", "-->\n\n- "),
		"tight":       replace("\n\n", "\n"),
		"unended":     strings.TrimSpace(sample),
		"unescaped":   replace(`\_`, "_"),
		"case":        replace("lore:", "LORE:", "Gotcha", "GOTCHA", "Long-term Knowledge", "long term knowledge"),
		"spacing":     replace("<!-- lore:", "<!--lore: ", " -->", "-->", "### ", "###", "\n* ", "\n *\t", "**: ", "** :  ", "\n", "  \n"),
		"no root":     replace("## Long-term Knowledge\n", "", "###", "##"),
		"stray fence": replace("### Gotcha", "```\n\n### Gotcha"),
	}
}

func TestLayoutsReadAlikeAndKeepTheirBytes(t *testing.T) {
	for name, text := range layouts() {
		f := parse(t, text)
		if diff := cmp.Diff(sampleEntries, f.Entries()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		for _, e := range sampleEntries {
			f.Put(e)
		}
		f.Remove(func(lorefile.Entry) bool { return false })
		if got := string(f.Bytes()); got != text {
			t.Errorf("%s changed to %q", name, got)
		}
	}
}

func TestHandWrittenEntries(t *testing.T) {
	want := []lorefile.Entry{
		entry("", "", "", "no category yet"),
		entry("", "gotcha", "Colon inside", ticks("´a\\*b´ and \\d stay, [a link](x) too\nand goes on\n\n- nested")),
		entry("", "gotcha", "", "**Never** push\nlazily continued"),
		entry("", "gotcha", "Code", ticks("run\n´´´sh\n### not a heading\n* not an entry\n´´´")),
		entry("", "gotcha", "", "under a subheading"),
		entry("", "team rituals", "Title alone", "Title alone"),
		entry("9", "", "Marked", "counts anywhere"),
	}
	f := parse(t, handWritten)
	if diff := cmp.Diff(want, f.Entries()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for _, e := range want {
		f.Put(e)
	}
	if diff := cmp.Diff(handWritten, string(f.Bytes())); diff != "" {
		t.Errorf("putting the same entries changed the file:\n%s", diff)
	}
}

func TestSyntaxErrorsNameTheLine(t *testing.T) {
	for text, line := range map[string]int{
		"a\r\n\r\n<<<<<<< HEAD\r\nb\r\n=======\r\nc\r\n>>>>>>> topic\r\n": 3,
		"a\n>>>>>>> topic\n": 2,
		"a\ncaf\xe9\n":       2,
		"a\x00":              1,
	} {
		_, err := lorefile.Parse([]byte(text))
		if syntax, ok := errors.AsType[*lorefile.SyntaxError](err); !ok || syntax.Line != line {
			t.Errorf("Parse(%q): %v, want an error on line %d", text, err, line)
		}
	}
	parse(t, "Title\n=======\n")
}
