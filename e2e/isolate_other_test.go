//go:build !linux

package e2e

import (
	"errors"
	"os/exec"
)

func isolated(cmd *exec.Cmd) *exec.Cmd {
	cmd.Err = errors.ErrUnsupported
	return cmd
}

func enterIsolation() error { return errors.ErrUnsupported }

func runGroup(*exec.Cmd) error { return errors.ErrUnsupported }
