package distill

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/plain"
	"github.com/lore/lore/internal/memory/tooluse"
)

// maxTodo is how many open steps of a to-do list are kept.
const maxTodo = 20

const stateLabel = "Latest state"

// answered records a call together with its result.
func (o *observer) answered(e *memory.Event) {
	c, known := o.calls[e.CallID]
	delete(o.calls, e.CallID)
	if !known {
		c.Tool = cmp.Or(plain.Excerpt(e.Tool, 80), "a tool")
	}
	out := tooluse.ParseOutput(e)
	// Some protocols cannot mark a result as failed.
	if c.Command == "" && plain.StartsWithAny(out.Text, "Error", "error:", "Could not ", "apply_patch verification failed") && len(out.Text) < tooluse.MaxEnd {
		out.Failed = true
	}
	switch {
	case c.Command != "" && (c.Changes == nil || tooluse.ParseScript(c.Command).Purpose > tooluse.Running):
		o.edited(c.Changes)
		o.ran(c, out)
	case out.Failed:
		o.refused(c, out)
	case c.Changes != nil:
		o.edited(c.Changes)
	case c.Reads != "":
		o.tag("read")
		o.add(item{kind: read, label: "Files read", text: c.Reads, worth: worthRead, check: "read " + c.Reads}, "file", c.Reads)
	case c.Todo != nil:
		o.listed(c)
	case c.Search:
		o.tag("search")
		o.add(item{kind: did, label: "-", text: c.String() + o.cited(), worth: worthLookup}, "did", c.String())
	case c.Task:
		o.tag("delegate")
		o.prose("- report of "+c.String(), out.Text, worthAnswer)
	case c.Asks:
		o.add(item{kind: did, label: "-", text: c.Tool + o.cited() + " > " + plain.Excerpt(out.Text, 2*maxWhole), worth: worthChanged}, "asked", out.Text)
	case c.Plan == "":
		o.tag("tool")
		text := c.String() + o.cited() + result(plain.Excerpt(out.Text, 200))
		o.add(item{kind: did, label: "-", text: text, worth: worthAction, check: check(c)}, "did", c.String())
	}
}

// check names what a call other than a command tries.
func check(c tooluse.Call) string {
	switch {
	case c.Changes != nil:
		return "edit " + c.Changes[0]
	case c.Reads != "":
		return "read " + c.Reads
	}
	return "call " + c.String()
}

// result returns a line of output as it follows its call.
func result(line string) string {
	if line == "" {
		return ""
	}
	return " > " + line
}

func (o *observer) edited(paths []string) {
	for _, path := range paths {
		o.tag("edit")
		name := path[strings.LastIndexAny(path, `/\`)+1:]
		o.add(item{kind: touched, label: "- edited", text: name, worth: worthTouched, check: "edit " + path}, "touched", path, string(o.turn[:]))
		o.add(item{kind: changed, label: "Files changed", text: path, worth: worthChanged, literal: path}, "file", path)
	}
}

// refused records the failure of a call other than a command.
func (o *observer) refused(c tooluse.Call, out tooluse.Output) {
	o.tag("error")
	first, _, _ := strings.Cut(out.Text, "\n")
	if strings.HasSuffix(first, ":") {
		first = out.Text
	}
	line := cmp.Or(plain.Excerpt(first, tooluse.MaxLine), "(no output)")
	name := c.String()
	if strings.Contains(line, strings.TrimPrefix(name, c.Tool+" ")) {
		name = c.Tool
	}
	o.add(item{kind: fault, label: "- " + name + o.cited() + " failed", text: line, worth: worthFault - 6, check: check(c), failed: true}, "fault", line)
}

// ran records a shell command.
func (o *observer) ran(c tooluse.Call, out tooluse.Output) {
	s := tooluse.ParseScript(c.Command)
	o.tag(s.Purpose.String())
	var found []tooluse.Trouble
	var erred bool
	if out.Failed || s.Purpose != tooluse.Looking {
		found, erred = tooluse.Troubles(out.Text)
	}
	if s.Greps && !erred && out.Text == "" {
		out.Failed = false
	}
	var commits []tooluse.Commit
	if s.Purpose != tooluse.Looking {
		commits = out.Commits()
	}
	name := "`" + plain.Excerpt(s.Brief, 120) + "`"
	outcome := " ok"
	switch {
	case out.Failed:
		outcome = " failed"
		o.failed(s, "- "+name+o.cited()+outcome, found, erred, out)
	case erred && commits == nil:
		outcome = " showed errors"
		o.failed(s, "- "+name+o.cited()+outcome, found, erred, out)
	case commits == nil:
		o.passed(s, name, out)
	}
	for _, m := range commits {
		o.tag("commit")
		text := fmt.Sprintf("commit %s on %s: %s", m.ID, m.Branch, m.Subject)
		o.add(item{kind: did, label: "-", text: text, worth: worthCommit, literal: m.ID, check: s.Check}, "commit", m.ID)
	}
	if s.Purpose == tooluse.Building || s.Purpose == tooluse.Testing {
		// Each test run keeps its own result, but a build settles all before it.
		subject := s.Check
		if s.Purpose == tooluse.Building {
			subject = "build"
		}
		text := "`" + plain.Excerpt(c.Command, 200) + "`" + o.cited() + outcome + result(out.Tally())
		o.add(item{kind: state, label: stateLabel, text: text, worth: worthState, check: s.Check, failed: outcome != " ok"}, "state", subject)
	}
}

func (o *observer) passed(s tooluse.Script, name string, out tooluse.Output) {
	it := item{kind: did, label: "-", text: name + o.cited(), worth: worthAction, check: s.Check}
	last := strings.Join(out.LastLines(1), "")
	switch {
	case s.Purpose == tooluse.Looking:
		it.worth = worthLookup
		if len(out.Text) <= 100 {
			it.text += result(cmp.Or(plain.Printable(out.Text), "(no output)"))
		}
	case s.Purpose == tooluse.Building || s.Purpose == tooluse.Testing:
		it.text += " ok" + result(out.Tally())
		it.worth -= 6
	case strings.Contains(last, "://"):
		it.text += result(last)
		it.worth = worthAnswer
	default:
		it.text += result(plain.Excerpt(last, 120))
	}
	o.add(it, "did", s.Brief)
}

// failed records the lines of a failure, of which the first tell the most.
func (o *observer) failed(s tooluse.Script, label string, found []tooluse.Trouble, erred bool, out tooluse.Output) {
	o.tag("error")
	if !erred {
		found = nil
		for _, line := range out.LastLines(2) {
			found = append(found, tooluse.Trouble{Line: line, Severity: tooluse.Grave})
		}
	}
	if found == nil {
		o.add(item{kind: did, label: "-", text: strings.TrimPrefix(label, "- "), worth: worthNoise, check: s.Check, failed: true}, "did", s.Brief)
	}
	rank := 0
	for _, f := range found {
		it := item{kind: fault, label: label, text: f.Line, worth: worthNoise, check: s.Check, failed: true}
		if f.Severity == tooluse.Grave {
			it.worth = worthFault - min(rank, 2+rank/24) - len(f.Line)/80
			rank++
		}
		if s.Purpose == tooluse.Looking {
			it.worth -= 10
		}
		o.add(it, "fault", f.Line)
	}
}

// listed records a to-do list, which replaces the one before.
func (o *observer) listed(c tooluse.Call) {
	o.tag("plan")
	var left []string
	done := 0
	for _, step := range c.Todo {
		status := step.Get("status").Str
		if status == "completed" || status == "cancelled" {
			done++
		} else if len(left) < maxTodo {
			left = append(left, "\n    ["+plain.Excerpt(status, 20)+"] "+plain.Excerpt(cmp.Or(step.Get("content").Str, step.Get("step").Str, step.String()), 200))
		}
	}
	text := fmt.Sprintf("to-do list (%s), %d of %d done", cite(c.Hash), done, len(c.Todo)) + strings.Join(left, "")
	o.add(item{kind: state, label: stateLabel, text: text, worth: worthState + 2}, "todo")
}
