package servertest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
)

// An account is who runs Postgres, which refuses to run as root. The zero value is
// this process's own user.
type account struct{ uid, gid int }

func postgresAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return account{}, fmt.Errorf("find a user other than root to run Postgres: %w", err)
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return account{uid, gid}, errors.Join(uidErr, gidErr)
}

func (a account) isSelf() bool { return a == account{} }

// command leaves out the environment, whose PG variables and locale would change
// the server.
func (a account) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	if !a.isSelf() {
		runAs(cmd, a.uid, a.gid)
	}
	return cmd
}

// reaches reports whether the account can enter a folder.
func (a account) reaches(dir string) bool {
	return a.isSelf() || a.command("/bin/sh", "-c", `cd "$0"`, dir).Run() == nil
}

// own gives the account a folder and all in it.
func (a account) own(dir string) error {
	if a.isSelf() {
		return nil
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, a.uid, a.gid)
	})
}

// newFolder makes a folder in parent that the account can enter.
func (a account) newFolder(parent string) (string, error) {
	if parent != "" && !a.isSelf() {
		info, err := os.Stat(parent)
		if err != nil {
			return "", err
		}
		if err := os.Chmod(parent, info.Mode()|0o001); err != nil {
			return "", err
		}
	}
	dir, err := newFolder(parent, "lore-postgres-")
	if err != nil {
		return "", err
	}
	if err = os.Chmod(dir, 0o711); err == nil && !a.reaches(dir) {
		err = fmt.Errorf("under root Postgres runs as nobody, who cannot enter %s: use a folder such as /tmp", filepath.Dir(dir))
	}
	if err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	return dir, nil
}
