package llama

import (
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/lore/lore/internal/local/plan"
)

// dieWithParent acts when the thread that started the process ends.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }

// totalRAM is the machine's memory, or the lower limit of a container or a service.
func totalRAM() plan.Bytes {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info) // it fails only for a bad pointer
	total := plan.Bytes(info.Totalram) * plan.Bytes(info.Unit)

	limits := []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	if _, group, ok := strings.Cut("\n"+string(groups), "\n0::"); ok {
		for group = strings.TrimSpace(group); len(group) > 1; group = path.Dir(group) {
			limits = append(limits, "/sys/fs/cgroup"+group+"/memory.max")
		}
	}
	for _, file := range limits {
		text, _ := os.ReadFile(file)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			total = min(total, plan.Bytes(limit))
		}
	}
	return total
}
