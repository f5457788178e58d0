package logs

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
)

// A Reader reads a log as it grows, across rotations. It must look at least once between
// two of those.
type Reader struct {
	path   string
	offset int64  // how far it has read
	first  []byte // the start of the file that this is in
	begun  bool
}

// NewReader returns a reader of the log at path, which need not exist yet.
func NewReader(path string) *Reader { return &Reader{path: path} }

// signature is how much of its start tells a file from the next. A line begins with its time.
const signature = 64

// Next returns the whole lines that are new: at first, all that are kept.
func (r *Reader) Next() ([]string, error) {
	start, fresh, err := readFrom(r.path, r.offset)
	var rest []byte
	if rotated := !bytes.HasPrefix(start, r.first); err == nil && (rotated || !r.begun) {
		var before []byte
		before, rest, err = readFrom(r.path+earlier, r.offset)
		if r.offset = 0; !bytes.HasPrefix(before, r.first) || bytes.Equal(before, start) {
			rest = nil // the log was deleted, or is in the middle of its rotation
		}
		if err == nil && rotated {
			start, fresh, err = readFrom(r.path, 0)
		}
	}
	if err != nil {
		return nil, err
	}
	fresh = fresh[:bytes.LastIndexByte(fresh, '\n')+1]
	r.offset += int64(len(fresh))
	r.first, r.begun = start[:min(int64(len(start)), r.offset)], true
	return slices.Collect(strings.Lines(string(rest) + string(fresh))), nil
}

// readFrom returns the start of a file, and what follows an offset. A missing file is empty.
func readFrom(path string, offset int64) (start, rest []byte, err error) {
	f, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	if start, err = io.ReadAll(io.LimitReader(f, signature)); err == nil {
		rest, err = io.ReadAll(io.NewSectionReader(f, offset, 2*maxSize))
	}
	return start, rest, err
}
