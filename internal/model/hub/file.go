package hub

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A File names one file of a model's repository.
type File struct {
	Repo     string // OWNER/NAME
	Name     string // its path in the repository, with slashes
	Revision string // a branch, tag or commit; "main" if empty
	SHA256   string // if set, no other content is accepted
}

func (f File) String() string { return f.Repo + "/" + f.Name }

// Validate refuses names that could leave a folder, or mean something else in a URL.
func (f File) Validate() error {
	switch {
	case !isPath(f.Repo) || strings.Count(f.Repo, "/") != 1:
		return fmt.Errorf("%q is not a repository: use OWNER/NAME", f.Repo)
	case !isPath(f.Name):
		return fmt.Errorf("%q is not a file's name in a repository", f.Name)
	case f.Revision != "" && !isPath(f.Revision):
		return fmt.Errorf("%q is not a branch, tag or commit", f.Revision)
	case f.SHA256 != "" && !isHex(strings.ToLower(f.SHA256), 64):
		return fmt.Errorf("%q is not a SHA-256", f.SHA256)
	}
	return nil
}

// Path is root/OWNER/NAME/FILE. It never lies outside root.
func (f File) Path(root string) (string, error) {
	if err := f.Validate(); err != nil {
		return "", err
	}
	return filepath.Join(root, filepath.FromSlash(f.String())), nil
}

func isPath(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.+=@,() "
	for part := range strings.SplitSeq(name, "/") {
		// Windows drops dots and spaces from the end of a name.
		if part == "" || len(part) > 200 || strings.Trim(part, allowed) != "" || strings.TrimRight(part, ". ") != part {
			return false
		}
	}
	return filepath.IsLocal(name)
}

func isHex(s string, length int) bool {
	return len(s) == length && strings.Trim(s, "0123456789abcdef") == ""
}
