package launch

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A Command is an agent, ready to run.
type Command struct {
	Path     string   // the program
	Args     []string // its arguments, without the program's name
	Env      []string // its whole environment
	Dir      string   // its working directory
	Warnings []string // what will not go through Lore, and why; one line each

	tempDir string
	link    *Link
}

// Run runs the command to its end and returns its exit status, which is 128
// plus the signal's number if a signal ended it. The error is nil whenever the
// command ran, whatever its status.
//
// Streams that are files, a terminal included, are handed to the agent as they
// are. Ctrl-C reaches the agent from the terminal and does not end the caller;
// SIGTERM and SIGHUP are forwarded.
func (c *Command) Run(stdin io.Reader, stdout, stderr io.Writer) (exitCode int, err error) {
	defer c.link.Close()
	cmd, err := process(c.Path, c.Args)
	if err != nil {
		return 1, fmt.Errorf("start %s: %w", c.Path, err)
	}
	cmd.Env, cmd.Dir = c.Env, c.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	cmd.WaitDelay = time.Second // a server that the agent left running may hold its pipes

	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // under nohup, the agent inherits the immunity
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)

	if err := cmd.Start(); err != nil {
		return 1, fmt.Errorf("start %s: %w", c.Path, err)
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case sig := <-signals:
			forward(cmd.Process, sig)
		case err := <-done:
			if cmd.ProcessState == nil {
				return 1, fmt.Errorf("wait for %s: %w", c.Path, err)
			}
			return exitStatus(cmd.ProcessState), nil
		}
	}
}

// Close ends the command's link, and removes its temporary files.
func (c *Command) Close() error {
	c.link.Close()
	return os.RemoveAll(c.tempDir)
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
