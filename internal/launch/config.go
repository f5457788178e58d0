package launch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/tailscale/hujson"
)

// An object is a settings document, or a part of one. Its accessors treat a
// value of the wrong type as absent, which leaves validation to the agent.
type object map[string]any

// at returns the value at a path of keys, or nil.
func (o object) at(path ...string) any {
	var v any = o
	for _, key := range path {
		v = asObject(v)[key]
	}
	return v
}

func (o object) object(path ...string) object { return asObject(o.at(path...)) }

func (o object) text(path ...string) string {
	s, _ := o.at(path...).(string)
	return s
}

func (o object) list(path ...string) []any {
	l, _ := o.at(path...).([]any)
	return l
}

func (o object) keys() []string { return slices.Sorted(maps.Keys(o)) }

// put stores value at a path of keys, creating objects on the way.
func (o object) put(value any, path ...string) {
	last := len(path) - 1
	for _, key := range path[:last] {
		if o.object(key) == nil {
			o[key] = object{}
		}
		o = o.object(key)
	}
	o[path[last]] = value
}

// merge lays over on top of o: objects are merged, other values replaced.
func (o object) merge(over object) {
	for key, value := range over {
		if inner := asObject(value); inner != nil {
			if o.object(key) == nil {
				o[key] = object{}
			}
			o.object(key).merge(inner)
		} else {
			o[key] = value
		}
	}
}

func asObject(v any) object {
	if m, ok := v.(map[string]any); ok {
		return m
	}
	o, _ := v.(object)
	return o
}

// A format decodes one kind of settings file, as json.Unmarshal does.
type format func(data []byte, v any) error

// jsonc is the format of JSON with comments and trailing commas.
func jsonc(data []byte, v any) error {
	if !json.Valid(data) {
		var err error
		// The newline ends a comment on the last line.
		if data, err = hujson.Standardize(append(data, '\n')); err != nil {
			return err
		}
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber() // the user's numbers are written back as they came
	return dec.Decode(v)
}

var byteOrderMark = []byte("\uFEFF")

// parse decodes a document. The object is never nil without an error.
func (f format) parse(data []byte) (object, error) {
	var doc map[string]any
	if data = bytes.TrimPrefix(data, byteOrderMark); len(bytes.TrimSpace(data)) > 0 {
		if err := f(data, &doc); err != nil {
			return nil, err
		}
	}
	if doc == nil {
		return object{}, nil
	}
	return doc, nil
}

// load merges the files at paths, later over earlier. Missing files are empty.
func load(f format, paths ...string) (object, error) {
	merged := object{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			return nil, err
		}
		doc, err := f.parse(data)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		merged.merge(doc)
	}
	return merged, nil
}

// encode returns v as JSON. It is for decoded documents and strings, which
// always encode.
func encode(v any) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v)
	return string(bytes.TrimSpace(b.Bytes()))
}

// resolve returns path as seen from dir.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// projectDirs returns dir and the directories above it, nearest first, up to
// the top of its git work tree or else of the file system.
func projectDirs(dir string) []string {
	dirs := []string{dir}
	for !exists(filepath.Join(dir, ".git")) && filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// projectRoot returns the top of the git work tree that holds dir, or else dir.
func projectRoot(dir string) string {
	dirs := projectDirs(dir)
	if top := dirs[len(dirs)-1]; exists(filepath.Join(top, ".git")) {
		return top
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
