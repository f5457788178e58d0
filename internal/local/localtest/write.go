package localtest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
)

// A format is how a tensor's numbers are stored: a block of so many in so many bytes.
type format struct{ id, block, bytes int }

var (
	f32 = format{0, 1, 4}
	q8  = format{8, 32, 34}
	q4k = format{12, 256, 144}
)

// A tensor's first dimension varies fastest. Without data it is a hole in the file.
type tensor struct {
	name   string
	dims   []int
	format format
	data   []byte
}

func elements(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

func (t tensor) size() int { return elements(t.dims) / t.format.block * t.format.bytes }

// newTensor stores values as F32 or as Q8_0.
func newTensor(name string, dims []int, f format, values []float32) tensor {
	t := tensor{name: name, dims: dims, format: f}
	if f == f32 {
		t.data, _ = binary.Append(nil, binary.LittleEndian, values)
		return t
	}
	t.data = make([]byte, 0, t.size())
	for block := range slices.Chunk(values, f.block) {
		scale := max(slices.Max(block), -slices.Min(block), 1e-20) / 127
		t.data = binary.LittleEndian.AppendUint16(t.data, half(scale))
		for _, v := range block {
			t.data = append(t.data, byte(int8(math.Round(float64(v/scale)))))
		}
	}
	return t
}

// half rounds a positive number below 65504 to 16 bits.
func half(v float32) uint16 {
	if v < 0x1p-14 {
		return uint16(math.Round(float64(v) * 0x1p24))
	}
	return uint16((math.Float32bits(v)+1<<12)>>13 - (127-15)<<10)
}

// write writes a GGUF file, which appears only once it is whole.
func write(path string, meta map[string]any, tensors []tensor) error {
	const alignment = 32
	aligned := func(n int) int { return (n + alignment - 1) / alignment * alignment }
	var head encoder
	head.put([]byte("GGUF"), uint32(3), uint64(len(tensors)), uint64(len(meta)))
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		head.put(key)
		head.value(meta[key])
	}
	offset := 0
	for _, t := range tensors {
		head.put(t.name, uint32(len(t.dims)))
		for _, d := range t.dims {
			head.put(uint64(d))
		}
		head.put(uint32(t.format.id), uint64(offset))
		offset += aligned(t.size())
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	_, err = file.Write(head.Bytes())
	offset = aligned(head.Len())
	for _, t := range tensors {
		if err == nil {
			_, err = file.WriteAt(t.data, int64(offset))
		}
		offset += aligned(t.size())
	}
	if err := errors.Join(err, file.Truncate(int64(offset)), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

type encoder struct{ bytes.Buffer }

func (e *encoder) put(values ...any) {
	for _, v := range values {
		if text, ok := v.(string); ok {
			e.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(e, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
}

// value writes a value after the format's number for its type.
func (e *encoder) value(v any) {
	switch v := v.(type) {
	case int:
		e.put(uint32(4), uint32(v))
	case float64:
		e.put(uint32(6), float32(v))
	case bool:
		e.put(uint32(7), v)
	case string:
		e.put(uint32(8), v)
	case []int32:
		e.put(uint32(9), uint32(5), uint64(len(v)), v)
	case []string:
		e.put(uint32(9), uint32(8), uint64(len(v)))
		for _, item := range v {
			e.put(item)
		}
	default:
		panic(fmt.Sprintf("localtest: GGUF has no %T", v))
	}
}
