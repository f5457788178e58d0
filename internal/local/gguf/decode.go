package gguf

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// These follow a file's name.
var (
	errNotGGUF  = errors.New("is not a GGUF file")
	errCutShort = errors.New("is cut short; download it again")
	errDamaged  = errors.New("has a damaged header")
)

// Limits far above any real model's, so that a damaged file is refused quickly.
const (
	maxEntries = 1 << 20
	maxItems   = 1 << 24
	maxString  = 1 << 26
	maxKept    = 4096 // items of an array that is kept
)

// The types of values, by their numbers in the format.
const (
	typeInt8    = 1
	typeInt16   = 3
	typeInt32   = 5
	typeFloat32 = 6
	typeString  = 8
	typeArray   = 9
	typeFloat64 = 12
)

// widths holds the bytes of each type, or 0 if they vary.
var widths = [...]int64{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8}

// A decoder keeps its first error, and reads zeros from then on.
type decoder struct {
	r          *bufio.Reader
	size, left int64
	err        error
	number     [8]byte
}

func newDecoder(r io.Reader, size int64) *decoder {
	return &decoder{r: bufio.NewReaderSize(r, 1<<16), size: size, left: size}
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// take reports whether n more bytes may be read.
func (d *decoder) take(n int64) bool {
	if d.left -= n; d.left < 0 {
		d.fail(errCutShort)
	}
	return d.err == nil
}

func (d *decoder) check(_ int, err error) {
	if err != nil {
		d.fail(fmt.Errorf("cannot be read: %w", err))
	}
}

func (d *decoder) skip(n int64) {
	if d.take(n) {
		d.check(d.r.Discard(int(n)))
	}
}

func (d *decoder) bytes(n int64) []byte {
	if !d.take(n) {
		return nil
	}
	data := make([]byte, n)
	d.check(io.ReadFull(d.r, data))
	return data
}

func (d *decoder) uint(width int64) uint64 {
	if clear(d.number[:]); d.take(width) {
		d.check(io.ReadFull(d.r, d.number[:width]))
	}
	return binary.LittleEndian.Uint64(d.number[:])
}

func (d *decoder) count(limit uint64) int64 {
	n := d.uint(8)
	if n > limit {
		d.fail(errDamaged)
		return 0
	}
	return int64(n)
}

func (d *decoder) string() string { return string(d.bytes(d.count(maxString))) }

func (d *decoder) value(typ uint64) any {
	switch typ {
	case typeString:
		return d.string()
	case typeArray:
		return d.array()
	case typeFloat32:
		return float64(math.Float32frombits(uint32(d.uint(4))))
	case typeFloat64:
		return math.Float64frombits(d.uint(8))
	}
	return d.integer(typ)
}

func (d *decoder) integer(typ uint64) int64 {
	if typ >= uint64(len(widths)) {
		d.fail(errDamaged)
		return 0
	}
	n := int64(d.uint(widths[typ]))
	if typ == typeInt8 || typ == typeInt16 || typ == typeInt32 {
		unused := 64 - 8*widths[typ]
		return n << unused >> unused
	}
	return n
}

func (d *decoder) array() any {
	typ, n := d.uint(4), d.count(maxItems)
	switch {
	case typ == typeArray || typ >= uint64(len(widths)): // the engine takes no nested arrays
		d.fail(errDamaged)
	case typ == typeString:
		for i := int64(0); i < n && d.err == nil; i++ {
			d.skip(d.count(maxString))
		}
	case typ == typeFloat32 || typ == typeFloat64 || n > maxKept:
		d.skip(n * widths[typ])
	default:
		items := make([]int64, n)
		for i := range items {
			items[i] = d.integer(typ)
		}
		return items
	}
	return Length(n)
}
