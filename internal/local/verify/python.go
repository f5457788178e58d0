package verify

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"
)

//go:embed parse.py
var pythonParser string

// pythonTimeout is generous, for a machine that is busy running a model.
const pythonTimeout = 20 * time.Second

// FindPython returns the path of the machine's python3, or "" if it has none.
func FindPython() string {
	path, err := exec.LookPath("python3")
	// Without the developer tools, the one that macOS ships only offers to install them.
	if err != nil || runtime.GOOS == "darwin" && path == "/usr/bin/python3" && exec.Command("/usr/bin/xcode-select", "-p").Run() != nil {
		return ""
	}
	return path
}

// newSyntax matches what each minor version of Python 3 may have been the first to parse.
var newSyntax = sync.OnceValue(func() map[int]*regexp.Regexp {
	return map[int]*regexp.Regexp{
		8:  regexp.MustCompile(`:=|, */`),
		10: regexp.MustCompile(`(?m)^\s*(?:match .*:|with \()`),
		11: regexp.MustCompile(`except\s*\*|\[\*|: \*`),
		12: regexp.MustCompile(`(?m)^\s*(?:type \w+.*=|(?:async def|def|class) \w+\[)|\b[fF][rR]?(?:"[^"\n]*\{[^}\n]*(?:["\\]|$)|'[^'\n]*\{[^}\n]*(?:['\\]|$))`),
		13: regexp.MustCompile(`(?:def|class|type) \w+\[[^\]]*=`),
		14: regexp.MustCompile(`\b(?:r?t|tr)["']|except\*? [\w.]+,`),
		15: regexp.MustCompile(`(?m)^\s*lazy (?:import|from) |[\[({]\*.* for `),
	}
})

// sketched matches a block whose body is only a comment.
var sketched = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:[ \t]*\n?[ \t]*#`) })

// parsePython runs the interpreter isolated (-I, -S), so that it imports nothing from
// the current folder, the environment or installed packages.
func parsePython(ctx context.Context, python, code string) *finding {
	if python == "" {
		return unchecked("python3 is not installed")
	}
	ctx, cancel := context.WithTimeout(ctx, pythonTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, python, "-I", "-S", "-c", pythonParser)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(code), time.Second
	var fault struct {
		Line, Minor int
		Message     string
	}
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &fault)
	}
	switch {
	case err != nil:
		return unchecked("python3 failed: " + err.Error())
	case fault.Message == "":
		return nil
	case strings.Contains(fault.Message, "expected an indented block") && sketched().MatchString(code):
		return unchecked("it is a sketch")
	}
	for minor, syntax := range newSyntax() {
		if minor > fault.Minor && syntax.MatchString(code) {
			return unchecked(fmt.Sprintf("it may need a newer Python than this machine's 3.%d", fault.Minor))
		}
	}
	return invalid(fault.Line, fault.Message)
}
