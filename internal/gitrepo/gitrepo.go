// Package gitrepo tells which repository a folder belongs to, and how its HEAD has
// moved. For that it reads git's own files and needs no git. Only questions about
// history run git, in a way that lets no repository execute or fetch anything.
package gitrepo

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// A Checkout is a working tree. For a folder outside any repository, Root and
// Main are that folder.
type Checkout struct {
	Root   string // the top of this working tree
	Main   string // the top of the repository's main working tree
	Remote string // normalised; empty if it has none
}

// Find returns the checkout that holds dir, which must be absolute.
func Find(dir string) Checkout { return find(dir, 4) }

// find follows a clone of a local repository to its source, up to hops times.
func find(dir string, hops int) Checkout {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for root := filepath.Clean(dir); ; root = filepath.Dir(root) {
		if common := Open(root).common; common != "" {
			c := Checkout{Root: root, Main: strings.TrimSuffix(common, string(filepath.Separator)+".git")}
			remote := remoteURL(read(filepath.Join(common, "config")))
			if source, local := localPath(remote, c.Main); !local {
				c.Remote = Normalize(remote)
			} else if Open(source).common != "" && hops > 0 {
				origin := find(source, hops-1)
				c.Main, c.Remote = origin.Main, origin.Remote
			} else {
				c.Remote = source // a bare repository
			}
			return c
		}
		if root == filepath.Dir(root) {
			return Checkout{Root: filepath.Clean(dir), Main: filepath.Clean(dir)}
		}
	}
}

func resolve(base, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// read returns the text of a small regular file, or "".
func read(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\uFEFF")
}

// remoteURL returns the URL of origin in a git config, or else of the first remote.
func remoteURL(config string) string {
	var section, first string
	for line := range strings.Lines(config) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			header, _, _ := strings.Cut(line[1:], "]")
			section = strings.ToLower(strings.Join(strings.Fields(header), " "))
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		if !strings.HasPrefix(section, "remote ") || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		value = strings.ReplaceAll(strings.Trim(value, " \t\""), `\\`, `\`)
		if section == `remote "origin"` {
			return value
		}
		first = cmp.Or(first, value)
	}
	return first
}

func localPath(remote, base string) (string, bool) {
	path, isURL := strings.CutPrefix(remote, "file://")
	if !isURL && !filepath.IsAbs(path) && !strings.HasPrefix(path, ".") {
		return "", false
	}
	return strings.TrimSuffix(resolve(base, path), string(filepath.Separator)+".git"), true
}

// Normalize returns "host/path" for a remote's URL, the same for each way to
// reach one repository and without credentials.
func Normalize(remote string) string {
	remote = strings.TrimSpace(remote)
	if u, err := url.Parse(remote); err == nil && u.Host != "" {
		remote = u.Hostname() + u.Path
	} else {
		remote = remote[strings.LastIndexByte(remote, '@')+1:]
		if host, path, ok := strings.Cut(remote, ":"); ok {
			remote = host + "/" + strings.TrimLeft(path, "/")
		}
	}
	return strings.TrimSuffix(strings.TrimRight(strings.ToLower(remote), "/"), ".git")
}
