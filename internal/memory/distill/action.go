package distill

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/memory"
)

// maxTodo is how many open steps of a to-do list are kept.
const maxTodo = 20

const stateLabel = "Latest state"

// answered records a call together with its result.
func (o *observer) answered(e *memory.Event) {
	c, known := o.calls[e.CallID]
	delete(o.calls, e.CallID)
	if !known {
		c.tool = cmp.Or(excerpt(e.Tool, 80), "a tool")
	}
	out := parseOutput(e)
	// Some protocols cannot mark a result as failed.
	if c.command == "" && startsWithAny(out.text, "Error", "error:", "Could not ", "apply_patch verification failed") && len(out.text) < maxEnd {
		out.failed = true
	}
	switch {
	case c.command != "" && (c.changes == nil || parseScript(c.command).purpose > running):
		o.edited(c.changes)
		o.ran(c, out)
	case out.failed:
		o.refused(c, out)
	case c.changes != nil:
		o.edited(c.changes)
	case c.reads != "":
		o.tag("read")
		o.add(item{kind: read, label: "Files read", text: c.reads, worth: worthRead, check: "read " + c.reads}, "file", c.reads)
	case c.todo != nil:
		o.listed(c)
	case c.search:
		o.tag("search")
		o.add(item{kind: did, label: "-", text: c.String() + o.cited(), worth: worthLookup}, "did", c.String())
	case c.task:
		o.tag("delegate")
		o.prose("- report of "+c.String(), out.text, worthAnswer)
	case c.asks:
		o.add(item{kind: did, label: "-", text: c.tool + o.cited() + " > " + excerpt(out.text, 2*maxWhole), worth: worthChanged}, "asked", out.text)
	case c.plan == "":
		o.tag("tool")
		text := c.String() + o.cited() + result(excerpt(out.text, 200))
		o.add(item{kind: did, label: "-", text: text, worth: worthAction, check: c.check()}, "did", c.String())
	}
}

// check names what a call other than a command tries.
func (c call) check() string {
	switch {
	case c.changes != nil:
		return "edit " + c.changes[0]
	case c.reads != "":
		return "read " + c.reads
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
func (o *observer) refused(c call, out output) {
	o.tag("error")
	first, _, _ := strings.Cut(out.text, "\n")
	if strings.HasSuffix(first, ":") {
		first = out.text
	}
	line := cmp.Or(excerpt(first, maxLine), "(no output)")
	name := c.String()
	if strings.Contains(line, strings.TrimPrefix(name, c.tool+" ")) {
		name = c.tool
	}
	o.add(item{kind: fault, label: "- " + name + o.cited() + " failed", text: line, worth: worthFault - 6, check: c.check(), failed: true}, "fault", line)
}

// ran records a shell command.
func (o *observer) ran(c call, out output) {
	s := parseScript(c.command)
	o.tag(s.purpose.tag())
	var found []finding
	var erred bool
	if out.failed || s.purpose != looking {
		found, erred = findings(out.text)
	}
	if s.greps && !erred && out.text == "" {
		out.failed = false
	}
	var commits []commit
	if s.purpose != looking {
		commits = out.commits()
	}
	name := "`" + excerpt(s.brief, 120) + "`"
	outcome := " ok"
	switch {
	case out.failed:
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
		text := fmt.Sprintf("commit %s on %s: %s", m.id, m.branch, m.subject)
		o.add(item{kind: did, label: "-", text: text, worth: worthCommit, literal: m.id, check: s.check}, "commit", m.id)
	}
	if s.purpose == building || s.purpose == testing {
		// Each test run keeps its own result, but a build settles all before it.
		subject := s.check
		if s.purpose == building {
			subject = "build"
		}
		text := "`" + excerpt(c.command, 200) + "`" + o.cited() + outcome + result(out.tally())
		o.add(item{kind: state, label: stateLabel, text: text, worth: worthState, check: s.check, failed: outcome != " ok"}, "state", subject)
	}
}

func (o *observer) passed(s script, name string, out output) {
	it := item{kind: did, label: "-", text: name + o.cited(), worth: worthAction, check: s.check}
	last := strings.Join(out.lastLines(1), "")
	switch {
	case s.purpose == looking:
		it.worth = worthLookup
		if len(out.text) <= 100 {
			it.text += result(cmp.Or(printable(out.text), "(no output)"))
		}
	case s.purpose == building || s.purpose == testing:
		it.text += " ok" + result(out.tally())
		it.worth -= 6
	case strings.Contains(last, "://"):
		it.text += result(last)
		it.worth = worthAnswer
	default:
		it.text += result(excerpt(last, 120))
	}
	o.add(it, "did", s.brief)
}

// failed records the lines of a failure, of which the first tell the most.
func (o *observer) failed(s script, label string, found []finding, erred bool, out output) {
	o.tag("error")
	if !erred {
		found = nil
		for _, line := range out.lastLines(2) {
			found = append(found, finding{line, grave})
		}
	}
	if found == nil {
		o.add(item{kind: did, label: "-", text: strings.TrimPrefix(label, "- "), worth: worthNoise, check: s.check, failed: true}, "did", s.brief)
	}
	rank := 0
	for _, f := range found {
		it := item{kind: fault, label: label, text: f.line, worth: worthNoise, check: s.check, failed: true}
		if f.severity == grave {
			it.worth = worthFault - min(rank, 2+rank/24) - len(f.line)/80
			rank++
		}
		if s.purpose == looking {
			it.worth -= 10
		}
		o.add(it, "fault", f.line)
	}
}

// listed records a to-do list, which replaces the one before.
func (o *observer) listed(c call) {
	o.tag("plan")
	var left []string
	done := 0
	for _, step := range c.todo {
		status := step.Get("status").Str
		if status == "completed" || status == "cancelled" {
			done++
		} else if len(left) < maxTodo {
			left = append(left, "\n    ["+excerpt(status, 20)+"] "+excerpt(cmp.Or(step.Get("content").Str, step.Get("step").Str, step.String()), 200))
		}
	}
	text := fmt.Sprintf("to-do list (%s), %d of %d done", cite(c.hash), done, len(c.todo)) + strings.Join(left, "")
	o.add(item{kind: state, label: stateLabel, text: text, worth: worthState + 2}, "todo")
}
