package launch

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

// process returns the process for a program. npm installs agents as batch
// files, whose command line cmd.exe parses by rules of its own: left to os/exec,
// a space in both the program's path and an argument breaks it.
func process(path string, args []string) (*exec.Cmd, error) {
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".cmd" && ext != ".bat" {
		return exec.Command(path, args...), nil
	}
	line := `"` + path + `"`
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return nil, errors.New("a batch file cannot take an argument with a line break")
		}
		line += " " + quoteForBatch(arg)
	}
	cmd := exec.Command(cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /e:on /v:off /s /c "` + line + `"`}
	return cmd, nil
}

var backslashesBeforeQuote = regexp.MustCompile(`(\\+)("|$)`)

// quoteForBatch quotes an argument so that cmd.exe interprets none of it. A
// percent sign is followed by an empty expansion, which keeps it from opening
// a variable's name.
func quoteForBatch(arg string) string {
	arg = backslashesBeforeQuote.ReplaceAllString(arg, "$1$1$2")
	return `"` + strings.NewReplacer(`"`, `""`, "%", "%%cd:~,%").Replace(arg) + `"`
}

// forward does nothing: a console sends its events to every attached process.
func forward(*os.Process, os.Signal) {}
