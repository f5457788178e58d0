//go:build unix && !linux

package llama

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lore/lore/internal/local/plan"
)

func dieWithParent(*syscall.SysProcAttr) {}

func totalRAM() plan.Bytes {
	size, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		size, _ = unix.SysctlUint64("hw.physmem")
	}
	return plan.Bytes(size)
}
