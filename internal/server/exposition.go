package server

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// An exposition is metrics in Prometheus's text format, in which each family's samples
// stand together.
type exposition struct{ families []*family }

type family struct {
	name string
	text bytes.Buffer
}

func (e *exposition) family(kind, name, help string) *family {
	f := &family{name: name}
	fmt.Fprintf(&f.text, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	e.families = append(e.families, f)
	return f
}

func (e *exposition) gauge(name, help string) *family   { return e.family("gauge", name, help) }
func (e *exposition) counter(name, help string) *family { return e.family("counter", name, help) }

// add adds a sample, with labels given as names and values.
func (f *family) add(value float64, labels ...string) { f.addAs("", value, labels...) }

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (f *family) addAs(suffix string, value float64, labels ...string) {
	pairs := make([]string, len(labels)/2)
	for i := range pairs {
		pairs[i] = labels[2*i] + `="` + labelEscaper.Replace(strings.ToValidUTF8(labels[2*i+1], "?")) + `"`
	}
	series := strings.TrimSuffix(f.name+suffix+"{"+strings.Join(pairs, ",")+"}", "{}")
	fmt.Fprintln(&f.text, series, strconv.FormatFloat(value, 'f', -1, 64))
}

func (e *exposition) write(w io.Writer) {
	for _, f := range e.families {
		_, _ = f.text.WriteTo(w) // a scraper that has left cannot be told
	}
}
