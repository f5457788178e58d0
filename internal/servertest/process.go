package servertest

import (
	_ "embed" // for the script
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// A signal is known by name to the shell.
type signal struct {
	name string
	os   os.Signal
}

//go:embed watchdog.sh
var watchdogScript string

// A watchdog is a shell that outlives this process for long enough to end a server
// and remove its folder.
type watchdog struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

func watch(dir string, quit signal) (*watchdog, error) {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "watchdog", dir, quit.name)
	Detach(cmd)
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}
	return &watchdog{cmd, pipe}, nil
}

// guard names the process to end, or none.
func (w *watchdog) guard(pid string) { fmt.Fprintln(w.pipe, pid) }

// release has the watchdog clean up now. It may be called again.
func (w *watchdog) release() {
	_ = w.pipe.Close()
	_ = w.cmd.Wait()
}

// children lists the processes whose parent is pid.
func children(pid int) ([]int, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", pid))
	if err != nil {
		text, err = exec.Command("pgrep", "-P", strconv.Itoa(pid)).Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("list the server's processes: %w", err)
		}
	}
	var pids []int
	for field := range strings.FieldsSeq(string(text)) {
		child, err := strconv.Atoi(field)
		if err != nil {
			return nil, err
		}
		pids = append(pids, child)
	}
	return pids, nil
}
