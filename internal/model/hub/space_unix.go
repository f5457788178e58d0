//go:build unix

package hub

import (
	"errors"
	"syscall"
)

func freeSpace(dir string) (uint64, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return 0, err
	}
	if stat.Blocks == 0 { // as some network and FUSE file systems answer
		return 0, errors.ErrUnsupported
	}
	return uint64(stat.Bavail) * uint64(stat.Bsize), nil //nolint:unconvert // The types differ between systems.
}
