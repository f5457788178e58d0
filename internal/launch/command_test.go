//go:build unix

package launch

import (
	"bufio"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func shell(script string) *Command {
	return &Command{Path: "/bin/sh", Args: []string{"-c", script}}
}

func TestRun(t *testing.T) {
	cmd := shell(`read line; echo "$line $WHO"; cat file >&2; exit 7`)
	cmd.Env, cmd.Dir = []string{"WHO=Jo Doe", "PATH=/usr/bin:/bin"}, t.TempDir()
	write(t, filepath.Join(cmd.Dir, "file"), "here")
	var stdout, stderr strings.Builder
	code, err := cmd.Run(strings.NewReader("hello\n"), &stdout, &stderr)
	if code != 7 || err != nil || stdout.String() != "hello Jo Doe\n" || stderr.String() != "here" {
		t.Errorf("Run = %d, %v; stdout %q, stderr %q", code, err, &stdout, &stderr)
	}
}

func TestRunReportsTheFatalSignal(t *testing.T) {
	if code, err := shell("kill -KILL $$").Run(nil, nil, nil); code != 137 || err != nil {
		t.Errorf("Run = %d, %v; want 137", code, err)
	}
}

func TestRunFailsToStart(t *testing.T) {
	cmd := &Command{Path: filepath.Join(t.TempDir(), "gone")}
	if code, err := cmd.Run(nil, nil, nil); code == 0 || err == nil {
		t.Errorf("Run = %d, %v; want a failure", code, err)
	}
}

func TestRunForwardsSignals(t *testing.T) {
	forwarded := []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP}
	if !hasTerminal() { // a terminal sends Ctrl-C to the agent itself
		forwarded = append(forwarded, syscall.SIGINT)
	}
	for _, sig := range forwarded {
		t.Run(sig.String(), func(t *testing.T) {
			// Under nohup or in the background the signal starts out ignored. This undoes that.
			caught := make(chan os.Signal, 1)
			signal.Notify(caught, sig)
			defer signal.Stop(caught)

			output, stdout := io.Pipe()
			go func() {
				if _, err := bufio.NewReader(output).ReadString('\n'); err == nil {
					_ = syscall.Kill(os.Getpid(), sig)
				}
			}()
			code, err := shell("echo ready; exec sleep 30").Run(nil, stdout, nil)
			if want := 128 + int(sig); code != want || err != nil {
				t.Errorf("Run = %d, %v; want %d", code, err, want)
			}
		})
	}
}
