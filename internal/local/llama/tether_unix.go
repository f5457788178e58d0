//go:build unix

package llama

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// Three things end an engine however Lore ends. A watchdog leads its process group,
// and kills that when a pipe from Lore closes. Linux also signals it directly. And
// the next supervisor kills any group that still holds its marker's lock.

// watchdog ignores what a system sends to every process when it shuts a session down.
const watchdog = `trap '' HUP INT TERM; read _; kill -s KILL 0`

// startTethered starts a command that cannot outlive this process. Untie must follow
// its Wait, on the same thread, and ends whatever the command itself started.
func startTethered(cmd *exec.Cmd, dir string) (untie func(), err error) {
	marker, err := os.CreateTemp(dir, "*.pid")
	if err != nil {
		return nil, err
	}
	defer marker.Close()
	_ = syscall.Flock(int(marker.Fd()), syscall.LOCK_EX) // without locks, there is only no sweep
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{marker}, &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)

	dog := exec.Command("/bin/sh", "-c", watchdog, "lore-watchdog")
	dog.SysProcAttr, dog.Env = &syscall.SysProcAttr{Setpgid: true}, []string{}
	leash, err := dog.StdinPipe()
	if err == nil {
		err = dog.Start()
	}
	if err == nil {
		cmd.SysProcAttr.Pgid = dog.Process.Pid
	} else if !errors.Is(err, os.ErrNotExist) { // a Linux image may have no shell
		os.Remove(marker.Name())
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}
	untie = func() {
		if dog.Process != nil {
			// Until the watchdog is waited for, its group's number cannot be reused.
			_ = syscall.Kill(-dog.Process.Pid, syscall.SIGKILL)
			leash.Close()
			_ = dog.Wait()
		}
		os.Remove(marker.Name())
	}
	if err := cmd.Start(); err != nil {
		untie()
		return nil, err
	}
	fmt.Fprint(marker, cmp.Or(cmd.SysProcAttr.Pgid, cmd.Process.Pid))
	return untie, nil
}

// sweep kills the engines that an earlier supervisor left. A marker's lock lasts as
// long as its engine, so a number that another process has taken since is never hit.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".pid" {
			continue
		}
		marker, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			continue
		}
		text, _ := io.ReadAll(marker)
		group, _ := strconv.Atoi(string(text))
		if group > 1 && errors.Is(syscall.Flock(int(marker.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
		marker.Close()
		os.Remove(marker.Name())
	}
}
