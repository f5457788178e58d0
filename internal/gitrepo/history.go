package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	maxVersions = 50       // of a file, from the newest
	maxOutput   = 64 << 20 // of one command
)

// Descends reports whether a commit is the base or one of its descendants. Every
// commit descends from the empty base.
func (t Tree) Descends(ctx context.Context, commit, base string) (bool, error) {
	if base == "" || base == commit || commit == "" {
		return base == "" || base == commit, nil
	}
	if !isHash(base) {
		return false, fmt.Errorf("%q is not a commit", base)
	}
	_, err := t.git(ctx, commit, "", "merge-base", "--is-ancestor", base, commit)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return false, nil
	}
	return err == nil, err
}

// Versions returns what a file at the top of the tree held in a commit, then in
// the latest commits that changed it since a base, and in the base. A commit
// without the file gives an empty version, and the empty commit gives only that.
func (t Tree) Versions(ctx context.Context, name, commit, base string) ([][]byte, error) {
	if commit == "" {
		return [][]byte{nil}, nil
	}
	commits, span := []string{commit}, commit
	if isHash(base) {
		span = base + ".." + commit
	}
	if base != commit {
		list, err := t.git(ctx, commit, "", "rev-list", "--full-history", "--max-count="+strconv.Itoa(maxVersions), span, "--", name)
		if err != nil {
			return nil, err
		}
		if commits = append(commits, strings.Fields(string(list))...); isHash(base) {
			commits = append(commits, base)
		}
	}
	out, err := t.git(ctx, commit, strings.Join(commits, ":"+name+"\n")+":"+name+"\n", "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	versions := make([][]byte, len(commits))
	for i := range versions {
		var header []byte
		header, out, _ = bytes.Cut(out, []byte("\n"))
		if size, err := strconv.Atoi(string(header)); err == nil && size < len(out) {
			versions[i], out = out[:size], out[size+1:]
		}
	}
	return versions, nil
}

// git runs a command in an empty repository of its own, which borrows nothing but
// the tree's objects. So it never sees the tree's configuration, where programs to
// run and remotes to fetch from are named, nor its hooks, grafts or replacements.
func (t Tree) git(ctx context.Context, commit, input string, args ...string) ([]byte, error) {
	if t.dir == "" || !isHash(commit) {
		return nil, fmt.Errorf("%q is not a commit", commit)
	}
	empty, err := os.MkdirTemp("", "lore-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(empty)
	config := "[core]\nbare = true\n"
	if len(commit) == 64 {
		config += "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	err = errors.Join(
		os.Mkdir(filepath.Join(empty, "refs"), 0o700),
		os.WriteFile(filepath.Join(empty, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(empty, "config"), []byte(config), 0o600),
		os.WriteFile(filepath.Join(empty, "shallow"), []byte(read(filepath.Join(t.common, "shallow"))), 0o600))
	if err != nil {
		return nil, err
	}
	var out bounded
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout = empty, strings.NewReader(input), &out
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + empty, "GIT_OBJECT_DIRECTORY=" + filepath.Join(t.common, "objects"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ALLOW_PROTOCOL=none",
	}
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("git %s: %w", args[0], err)
	}
	return out, nil
}

type bounded []byte

func (b *bounded) Write(p []byte) (int, error) {
	if len(*b)+len(p) > maxOutput {
		return 0, errors.New("too much output")
	}
	*b = append(*b, p...)
	return len(p), nil
}
