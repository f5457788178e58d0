package llama

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/lore/lore/internal/config"
)

// maxSocketDir leaves room for a socket's name in the 104 bytes that macOS allows.
const maxSocketDir = 85

const (
	doorName    = "door.sock"
	addressName = "address" // a file that names the folder of the sockets
	tempPrefix  = "lore-sockets-"
)

// homeDir is the same for all of a user's servers, whatever their databases.
func homeDir(env config.Env) string {
	return filepath.Join(cmp.Or(env.CacheDir, filepath.Dir(env.DBPath)), "llama")
}

func cachesDir(env config.Env) string { return filepath.Join(homeDir(env), "caches") }

// A home is the private folder of the one supervisor that runs engines.
type home struct {
	dir, sockets, caches string
	// mark is a file among the sockets, which tells this home from a later one in its place.
	mark string

	lock *flock.Flock
	door *net.UnixListener // for other processes' supervisors
}

// claimHome returns nil if another supervisor has the home.
func claimHome(env config.Env) (_ *home, err error) {
	dir := homeDir(env)
	h := &home{dir: dir, sockets: filepath.Join(dir, "run"), caches: cachesDir(env), lock: flock.New(filepath.Join(dir, "lock"))}
	if err := errors.Join(os.MkdirAll(h.caches, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, fmt.Errorf("make a private folder for the engine: %w", err)
	}
	if mine, err := h.lock.TryLock(); !mine {
		return nil, err
	}
	sweep(dir)
	if old := socketsOf(dir); old == h.sockets || strings.HasPrefix(filepath.Base(old), tempPrefix) {
		os.RemoveAll(old)
	}
	if err := h.open(); err != nil {
		h.leave()
		return nil, fmt.Errorf("make a private socket for the engine: %w", err)
	}
	return h, nil
}

func (h *home) open() (err error) {
	if len(h.sockets) <= maxSocketDir {
		err = os.MkdirAll(h.sockets, 0o700)
	} else if len(os.TempDir())+len(tempPrefix)+12 <= maxSocketDir {
		h.sockets, err = os.MkdirTemp("", tempPrefix)
	} else {
		h.sockets, err = os.MkdirTemp("/tmp", tempPrefix)
	}
	if err != nil {
		return err
	}
	h.mark = rand.Text()
	if err := errors.Join(os.WriteFile(filepath.Join(h.sockets, h.mark), nil, 0o600), os.WriteFile(filepath.Join(h.dir, addressName), []byte(h.sockets), 0o600)); err != nil {
		return err
	}
	h.door, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: filepath.Join(h.sockets, doorName)})
	return err
}

func socketsOf(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, addressName))
	return string(text)
}

// lost reports whether its folders have been deleted, and perhaps made again by another.
func (h *home) lost() bool {
	_, err := os.Lstat(filepath.Join(h.sockets, h.mark))
	address, unread := os.ReadFile(filepath.Join(h.dir, addressName))
	return errors.Is(err, os.ErrNotExist) || errors.Is(unread, os.ErrNotExist) || unread == nil && string(address) != h.sockets
}

// abandon is leave for a home that is lost, whose paths may now be another's.
func (h *home) abandon() {
	h.door.SetUnlinkOnClose(false)
	h.door.Close()
	h.lock.Close()
}

func (h *home) leave() {
	if h.door != nil {
		h.door.Close()
	}
	os.Remove(filepath.Join(h.dir, addressName))
	os.RemoveAll(h.sockets)
	h.lock.Close()
}
