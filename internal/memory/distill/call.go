package distill

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
)

const (
	maxPath    = 400
	maxPatched = 200
)

// A call is what a tool call asks for. Clients name their tools as they like,
// so it is told from the shape of the arguments. Few fields are set at once.
type call struct {
	tool    string
	hash    memory.Hash
	command string   // a shell command
	changes []string // the paths that it writes
	reads   string   // the path that it reads
	search  bool
	todo    []gjson.Result
	plan    string // prose for the person to approve
	asks    bool   // the result is the person's answer
	task    bool   // the result is another agent's report
	about   string // its short arguments
}

func parseCall(e *memory.Event) call {
	c := call{tool: cmp.Or(excerpt(e.Tool, 80), "a tool"), hash: e.Hash()}
	args, ok := arguments(e.Text)
	if !ok {
		c.changes, c.command, c.about = patched(e.Text), scripted(e.Text), excerpt(e.Text, 160)
		return c
	}
	first := func(names ...string) gjson.Result {
		for _, name := range names {
			if v, ok := args[name]; ok {
				return v
			}
		}
		return gjson.Result{}
	}
	name := strings.ToLower(e.Tool)
	path := excerpt(first("file_path", "filePath", "path", "notebook_path", "target_file", "filename").Str, maxPath)
	writes := first("content", "contents", "file_text", "edits", "diff", "new_source",
		"new_string", "newString", "newText", "new_str", "insert_text").Exists()

	switch command := first("command", "cmd"); {
	case path != "" && writes:
		c.changes = []string{path}
	case first("pattern", "query", "glob").Exists() && containsAny(name, "grep", "glob", "find", "toolsearch"), name == "ls":
		c.search = true
	case path != "" && (command.Str == "view" || containsAny(name, "read", "view", "open")):
		c.reads = path
	case first("subagent_type", "task_name").Exists():
		c.task = true
	case command.Exists() && path == "":
		c.command = commandLine(command)
		c.changes = patched(c.command)
	case first("todos", "plan").IsArray():
		c.todo = first("todos", "plan").Array()
	case first("questions").Exists():
		c.asks = true
	default:
		c.plan = first("plan").Str
		c.changes = patched(first("patchText", "patch", "input").Str)
	}
	if c.command == "" && c.reads == "" && c.changes == nil {
		c.about = cmp.Or(excerpt(first("description").Str, 160), shortValues(e.Text))
	}
	return c
}

// arguments returns the members of a JSON object.
func arguments(text string) (map[string]gjson.Result, bool) {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil, false
	}
	args := gjson.Parse(text).Map()
	return args, len(args) > 0
}

func shortValues(object string) string {
	var b strings.Builder
	gjson.Parse(object).ForEach(func(key, value gjson.Result) bool {
		b.WriteString(" " + excerpt(key.Str, 40) + "=" + excerpt(value.String(), 120))
		return b.Len() < 160
	})
	return strings.TrimSpace(b.String())
}

// commandLine returns a command given as a string or as a list of words.
func commandLine(v gjson.Result) string {
	if !v.IsArray() {
		return v.Str
	}
	var words []string
	for _, w := range v.Array() {
		words = append(words, w.String())
	}
	if len(words) == 3 && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return strings.Join(words, " ")
}

// patched returns the paths in a patch of the apply_patch format, which may
// stand in a script's string literal.
func patched(text string) []string {
	_, text, found := strings.Cut(text, "*** Begin Patch")
	var paths []string
	for found && len(paths) < maxPatched {
		_, text, found = strings.Cut(text, "*** ")
		if !startsWithAny(text, "Add File: ", "Update File: ", "Delete File: ", "Move to: ") {
			continue
		}
		_, path, _ := strings.Cut(head(text, maxPath), ": ")
		path, _, ended := strings.Cut(path, "\n")
		if before, _, escaped := strings.Cut(path, `\n`); escaped && (!ended || !strings.Contains(before, `\`)) {
			path = before
		}
		paths = append(paths, printable(path))
	}
	return paths
}

var scriptCommand = lazy(`\b(?:cmd|command)"?\s*:\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`)")

// scripted returns the shell commands that a script passes to its tools.
func scripted(script string) string {
	script = head(script, maxCommand)
	if !strings.Contains(script, "tools.") {
		return ""
	}
	var commands []string
	for _, m := range scriptCommand().FindAllStringSubmatch(script, -1) {
		command, err := strconv.Unquote(m[1])
		if err != nil {
			command = m[1][1 : len(m[1])-1]
		}
		commands = append(commands, command)
	}
	return strings.Join(commands, "; ")
}
