// Package history finds the conversations that agents keep on disk, and imports
// them. It only ever reads their files, one record at a time.
package history

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/lore/lore/internal/memory"
)

// A Conversation is one thread of an agent's history, found but not yet read.
type Conversation struct {
	Source string // one of Sources
	// Session and Thread are the ids that the client would tell the gateway. The
	// thread is empty except for a sub-agent.
	Session, Thread string
	Dir, Remote     string // where it was held, if that is known
	Personal        bool   // it belongs to no project, but to the person
	Began           time.Time

	Path  string
	Size  int64  // about how many bytes reading it takes
	Stamp string // changes whenever the conversation does

	holds contents
	play  func(context.Context, *tape)
}

// contents is what the events of a Conversation stand for.
type contents int

const (
	turns contents = iota
	distillations
	knowledge
)

// Agent returns the name that the conversation's agent has under `lore run`.
func (c Conversation) Agent() string {
	if c.Source == claudeCode.name {
		return "claude"
	}
	return c.Source
}

// A Reading is what reading a conversation showed, beside its events.
type Reading struct {
	Skipped int // records that were broken or too large
	Choices memory.Choices
}

// Read passes the conversation's events to use, in order and not yet redacted. What
// was said under amnesia is left out. If progress is not nil, it is told of the
// bytes that are read.
func (c Conversation) Read(ctx context.Context, use func(memory.Event) error, progress func(bytes int)) (Reading, error) {
	t := &tape{use: use, progress: progress, now: c.Began, delegated: c.Thread != ""}
	c.play(ctx, t)
	if t.flush(); t.err != nil {
		return t.Reading, fmt.Errorf("%s: %w", c.Path, t.err)
	}
	return t.Reading, nil
}

// A format is one agent's way of keeping its history.
type format struct {
	name string
	// places returns the files and folders where it may be.
	places func(Machine) []string
	// pattern matches the names of its files there.
	pattern string
	// list returns the conversations in a file, or none if it has another format.
	list func(context.Context, file) ([]Conversation, error)
}

// formats are in the order in which a file is tried. Aider's is the loosest.
var formats = []format{claudeCode, codex, openCode, pi, cline, continueDev, loreAI, aider}

// Sources returns the names of the agents whose histories can be read.
func Sources() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// A file is a regular file that may hold conversations.
type file struct {
	path string
	fs.FileInfo
	indexes map[string]map[string]string // shared by the files of one search
}

// conversation returns what is known of a file that holds a single one.
func (f file) conversation() Conversation {
	return Conversation{Began: f.ModTime(), Size: f.Size(), Stamp: fmt.Sprint(f.Size(), f.ModTime().UnixNano())}
}

// oldestFirst also keeps a sub-agent behind the conversation that started it.
func oldestFirst(found []Conversation) {
	slices.SortStableFunc(found, func(a, b Conversation) int {
		return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.Thread, b.Thread))
	})
}
