//go:build unix

package launch

import (
	"os"
	"os/exec"
	"syscall"
)

func process(path string, args []string) (*exec.Cmd, error) { //nolint:unparam // it can fail on Windows
	return exec.Command(path, args...), nil
}

// forward passes a signal on to the agent, unless the terminal has sent it
// there already: agents take a second Ctrl-C as the order to quit.
func forward(agent *os.Process, sig os.Signal) {
	if (sig == os.Interrupt || sig == syscall.SIGQUIT) && hasTerminal() {
		return
	}
	_ = agent.Signal(sig) // it may have just exited
}

func hasTerminal() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	tty.Close()
	return true
}
