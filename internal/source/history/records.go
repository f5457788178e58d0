package history

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/wire"
)

const (
	// maxRecord bounds the memory that reading takes. No provider accepts a larger
	// request, so a larger record was never part of one.
	maxRecord     = 32 << 20
	byteOrderMark = "\uFEFF"
)

// open calls read with a file's text, unpacked if need be.
func (t *tape) open(path string, read func(io.Reader)) {
	f, err := os.Open(path)
	if err != nil {
		t.fail(err)
		return
	}
	defer f.Close()
	var r io.Reader = metered{f, t}
	if strings.HasSuffix(path, ".zst") {
		unpacked, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(4*maxRecord))
		if err != nil {
			t.fail(err)
			return
		}
		defer unpacked.Close()
		r = unpacked
	}
	read(r)
}

// metered tells a tape of the bytes that are read.
type metered struct {
	io.Reader
	tape *tape
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.tape.advance(n)
	return n, err
}

// lines yields each line without its ending, and the offset at which it starts. One
// that is too long is skipped.
func (t *tape) lines(r io.Reader) iter.Seq2[int64, string] {
	return func(yield func(int64, string) bool) {
		in := bufio.NewReaderSize(r, 32<<10)
		for at := int64(0); t.err == nil; {
			line, size, err := readLine(in)
			switch {
			case err != nil && !errors.Is(err, io.EOF):
				t.fail(err)
			case size == 0:
				return
			case size > maxRecord:
				t.Skipped++
			case !yield(at, strings.TrimPrefix(strings.TrimRight(line, "\r\n"), byteOrderMark)):
				return
			}
			at += size
		}
	}
}

// readLine reads a whole line, and returns its text unless it is too long.
func readLine(in *bufio.Reader) (line string, size int64, err error) {
	var pieces []string
	for {
		piece, err := in.ReadSlice('\n')
		if size += int64(len(piece)); size > maxRecord {
			pieces = nil
		} else {
			pieces = append(pieces, string(piece))
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return strings.Join(pieces, ""), size, err
		}
	}
}

// records yields the objects of JSON Lines. A broken line is skipped.
func (t *tape) records(r io.Reader) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for _, line := range t.lines(r) {
			if line = strings.TrimSpace(line); line == "" {
				continue
			}
			if record, ok := t.object(line); ok && !yield(record) {
				return
			}
		}
	}
}

// object parses a JSON object, and counts anything else as skipped.
func (t *tape) object(raw string) (gjson.Result, bool) {
	if !strings.HasPrefix(raw, "{") || !wire.Valid(raw) {
		t.Skipped++
		return gjson.Result{}, false
	}
	return gjson.Parse(raw), true
}

// each calls use for every record of a JSON Lines file.
func (t *tape) each(path string, use func(gjson.Result)) {
	t.open(path, func(r io.Reader) {
		for record := range t.records(r) {
			use(record)
		}
	})
}

// firstRecord returns the first record that is wanted, if it is near the start of
// a JSON Lines file.
func (f file) firstRecord(wanted func(gjson.Result) bool) (first gjson.Result, err error) {
	const near = 200 // lines
	t := new(tape)
	t.open(f.path, func(r io.Reader) {
		n := 0
		for _, line := range t.lines(r) {
			if record, ok := t.object(strings.TrimSpace(line)); ok && wanted(record) {
				first = record
			}
			if n++; first.Exists() || n == near {
				return
			}
		}
	})
	return first, t.err
}

// startsWith reports whether a file's text does, after any white space.
func (f file) startsWith(prefix string) (found bool, err error) {
	t := new(tape)
	t.open(f.path, func(r io.Reader) {
		start, err := io.ReadAll(io.LimitReader(r, 512))
		t.fail(err)
		found = bytes.HasPrefix(bytes.TrimLeft(start, byteOrderMark+" \t\r\n"), []byte(prefix))
	})
	return found, t.err
}
