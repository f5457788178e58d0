//go:build unix

package servertest

import (
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

var (
	sigKill = signal{"KILL", syscall.SIGKILL}
	sigQuit = signal{"QUIT", syscall.SIGQUIT}
	sigStop = signal{"STOP", syscall.SIGSTOP}
	sigCont = signal{"CONT", syscall.SIGCONT}
)

// Detach keeps a command out of reach of signals that are sent to this process's
// group, such as the terminal's interrupt.
func Detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
}

func runAs(cmd *exec.Cmd, uid, gid int) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
}

func isMine(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
