package servertest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// cached returns a folder that fill makes once for each key, for all of the user's
// processes. It is in the temporary folder, where the user nobody can reach it.
func cached(key string, fill func(dir string) error) (string, error) {
	cache := filepath.Join(os.TempDir(), fmt.Sprintf("lore-servers-%d", os.Geteuid()))
	if err := os.Mkdir(cache, 0o711); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	// Servers take their settings from it, and its name is easy to guess.
	if info, err := os.Lstat(cache); err != nil {
		return "", err
	} else if !info.IsDir() || !isMine(info) {
		return "", fmt.Errorf("%s is not a folder of this user's", cache)
	}
	if err := os.Chmod(cache, 0o711); err != nil {
		return "", err
	}

	dir := filepath.Join(cache, fmt.Sprintf("template-%.8x", sha256.Sum256([]byte(key))))
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", errors.Join(err, os.RemoveAll(partial))
	}
	return dir, os.Rename(partial, dir)
}
