package gitrepo

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Tree is a working tree's part of a repository. The zero Tree is a folder
// outside any, whose Head never moves.
type Tree struct{ dir, common string }

// Open returns the working tree whose top is root.
func Open(root string) Tree {
	dir := filepath.Join(root, ".git")
	if link, ok := strings.CutPrefix(read(dir), "gitdir:"); ok {
		dir = resolve(root, strings.TrimSpace(link))
	}
	if read(filepath.Join(dir, "HEAD")) == "" {
		return Tree{}
	}
	return Tree{dir, resolve(dir, strings.TrimSpace(read(filepath.Join(dir, "commondir"))))}
}

// A Head is where a working tree stood at one time.
type Head struct {
	Branch string `json:"branch,omitempty"` // its full name; empty if HEAD is detached
	Commit string `json:"commit,omitempty"` // empty before the first
	Stash  string `json:"stash,omitempty"`  // the latest
	Log    int64  `json:"log,omitempty"`    // the length of HEAD's reflog
	// Busy is set while git is at work in the tree, as in a rebase.
	Busy bool `json:"busy,omitempty"`
	// Opaque is set if the references are kept in a form that is not read here.
	Opaque bool `json:"opaque,omitempty"`
}

// Head returns where the tree stands now.
func (t Tree) Head() (h Head) {
	if t.dir == "" {
		return h
	}
	head := strings.TrimSpace(read(filepath.Join(t.dir, "HEAD")))
	if name, ok := strings.CutPrefix(head, "ref:"); ok {
		h.Branch = strings.TrimSpace(name)
		head = t.ref(h.Branch)
	}
	if isHash(head) {
		h.Commit = head
	} else {
		h.Opaque = head != "" || h.Branch == "refs/heads/.invalid" // a reftable
	}
	if info, err := os.Stat(t.Log()); err == nil {
		h.Log = info.Size()
	}
	h.Stash = t.ref("refs/stash")
	h.Busy = slices.ContainsFunc([]string{"index.lock", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(t.dir, name))
		return err == nil
	})
	return h
}

// Log returns the path of the file that grows whenever HEAD moves, or "".
func (t Tree) Log() string {
	if t.dir == "" {
		return ""
	}
	return filepath.Join(t.dir, "logs", "HEAD")
}

// IndexTime returns when git last wrote the index, as it does right after it has
// written any file of the tree.
func (t Tree) IndexTime() time.Time {
	if info, err := os.Stat(filepath.Join(t.dir, "index")); t.dir != "" && err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// ref returns the value of a reference, loose or packed, or "".
func (t Tree) ref(name string) string {
	if !filepath.IsLocal(name) {
		return ""
	}
	if loose := strings.TrimSpace(read(filepath.Join(t.common, name))); loose != "" {
		return loose
	}
	for line := range linesFrom(filepath.Join(t.common, "packed-refs"), 0) {
		if hash, packed, _ := strings.Cut(line, " "); packed == name {
			return hash
		}
	}
	return ""
}

func isHash(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// linesFrom yields the lines of a regular file after an offset.
func linesFrom(path string, offset int64) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return
		}
		f, err := os.Open(path)
		if err != nil {
			return
		}
		defer f.Close()
		lines := bufio.NewScanner(io.NewSectionReader(f, offset, info.Size()-offset))
		for lines.Scan() {
			if !yield(lines.Text()) {
				return
			}
		}
	}
}

// A Move is the most that git may have done to a tree's files over some time.
type Move int

// From the least to the most.
const (
	// Stayed is nothing but commits: whatever changed in the files, a person changed.
	Stayed Move = iota
	// Merged means that other commits were taken in: a pull, a merge, a rebase.
	Merged
	// Switched means that files may have been swapped or discarded: a checkout, a
	// reset, a stash, or anything unknown.
	Switched
)

// Moved returns what git did between two heads, as far as the reflog tells.
func (t Tree) Moved(from, to Head) (m Move) {
	switch {
	case to.Busy || to.Opaque || from.Stash != to.Stash || to.Log < from.Log:
		return Switched
	case to.Log == from.Log && (from.Commit != to.Commit || from.Branch != to.Branch):
		return Switched // no reflog is kept
	case from.Busy:
		m = Merged
	}
	for line := range linesFrom(t.Log(), from.Log) {
		m = max(m, moveOf(line))
	}
	return m
}

// LastMove returns what git did last before a head.
func (t Tree) LastMove(h Head) (m Move) {
	const enough = 4096 // for a line
	for line := range linesFrom(t.Log(), max(0, h.Log-enough)) {
		m = moveOf(line)
	}
	return m
}

// moveOf reads a line of a reflog: "OLD NEW WHO WHEN\tACTION: DETAIL".
func moveOf(line string) Move {
	ids, message, _ := strings.Cut(line, "\t")
	action, _, _ := strings.Cut(message, ":")
	verb, _, _ := strings.Cut(action, " ")
	hashes := strings.Fields(ids)
	switch {
	case len(hashes) < 2 || !isHash(hashes[0]) || strings.HasSuffix(action, "(abort)"):
		return Switched
	case action == "commit (merge)" || slices.Contains([]string{"merge", "pull", "rebase", "cherry-pick", "am", "clone", "initial"}, verb):
		return Merged
	case verb == "commit" || verb == "revert" || verb == "Branch" || verb == "checkout" && hashes[0] == hashes[1]:
		return Stayed
	}
	return Switched
}
