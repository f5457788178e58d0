package history

import (
	"cmp"
	"context"
	"path/filepath"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/wire/anthropic"
)

const clineFile = "api_conversation_history.json"

// Cline keeps a folder for each task, in the storage of the editor that it runs in.
// The messages are one array, in Anthropic's form.
var cline = format{
	name: "cline", pattern: clineFile, list: listCline,
	places: func(m Machine) []string {
		editors := within([]string{m.appData()}, "Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf")
		editors = append(editors, within(within([]string{m.home()}, ".vscode-server", ".vscode-remote", ".cursor-server"), "data")...)
		stores := within(within(editors, filepath.Join("User", "globalStorage")), "saoudrizwan.claude-dev", "cline.cline")
		return within(append(stores, within(m.either("CLINE_DIR", m.home(".cline")), "data")...), "tasks")
	},
}

func listCline(_ context.Context, f file) ([]Conversation, error) {
	var first gjson.Result
	t := new(tape)
	t.document(f.path, func(d *document) {
		for first = range d.elements() {
			break
		}
	})
	if !first.Get("role").Exists() || !first.Get("content").Exists() {
		return nil, t.err
	}
	c, task := f.conversation(), filepath.Dir(f.path)
	if c.Session = filepath.Base(task); f.Name() != clineFile {
		c.Session = f.Name() // it was copied out of its folder
	}
	started, _ := strconv.ParseInt(c.Session, 10, 64) // most ids are the time
	c.Began = cmp.Or(timeOf(first.Get("ts")), millis(started), c.Began)
	c.Dir = f.indexed(filepath.Join(task, "..", "..", "state", "taskHistory.json"), "id", "cwdOnTaskInitialization")[c.Session]
	c.play = func(_ context.Context, t *tape) {
		t.document(f.path, func(d *document) {
			for message := range d.elements() {
				role, parts := anthropic.Protocol{}.Decode(message.Raw)
				t.add(entry{role: role, parts: parts, time: timeOf(message.Get("ts"))})
			}
		})
	}
	return []Conversation{c}, nil
}
