package lorefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"
)

var pointer = []string{
	"<!-- This section is managed by Lore -->",
	"## Long-term Knowledge",
	"",
	"This project's rules, decisions and known pitfalls are in `" + Name + "` at the top of the repository. Read it before you start.",
	"<!-- End lore-managed section -->",
}

var pointerEnd = regexp.MustCompile(`(?i)<!--\s*end\s+lore[-\s]*managed\s+section\s*-->`)

// Point adds a pointer to the knowledge file at the end of a Markdown file, which it
// makes if need be, unless that has one. The name is relative to dir, and no part of
// it may be a link.
func Point(dir, name string) error {
	path := filepath.Join(dir, filepath.FromSlash(name))
	if err := makeFolders(dir, name); err != nil {
		return pathError("write", path, err)
	}
	old, err := readRegular(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return pathError("write", path, err)
	case !utf8.Valid(old) || bytes.IndexByte(old, 0) >= 0:
		return pathError("write", path, errors.New("not UTF-8 text"))
	case pointerEnd.Match(old):
		return nil
	}
	text, marked := strings.CutPrefix(string(old), bom)
	f := File{bom: marked, lines: splitLines(text)}
	f.insertBlock(len(f.lines), append([]string{}, pointer...), true)
	return pathError("write", path, replace(path, old, f.Bytes()))
}

// makeFolders makes the folders between dir and a name, and refuses a link among them.
func makeFolders(dir, name string) error {
	if !filepath.IsLocal(name) {
		return errors.New("not inside the project")
	}
	parts := strings.Split(name, "/")
	for _, part := range parts[:len(parts)-1] {
		dir = filepath.Join(dir, part)
		info, err := os.Lstat(dir)
		if errors.Is(err, fs.ErrNotExist) {
			err = os.Mkdir(dir, 0o777)
		} else if err == nil && info.Mode().Type() != fs.ModeDir {
			err = fmt.Errorf("%s is a link or a file, not a folder", part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
