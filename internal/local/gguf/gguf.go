// Package gguf reads the header of a model in llama.cpp's GGUF format: its metadata
// and the names and sizes of its tensors. It reads no weights.
package gguf

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// A Header describes a model, over all of its shards.
type Header struct {
	// Meta holds int64, float64 and string values, with booleans as 0 and 1. A short
	// array of whole numbers is an []int64, and any other array only its [Length].
	Meta map[string]any
	// Tensors holds each tensor's bytes, with its padding.
	Tensors map[string]int64
}

// Length stands for an array that is not kept, such as a vocabulary.
type Length int64

// String returns a key's text, or "".
func (h *Header) String(key string) string {
	text, _ := h.Meta[key].(string)
	return text
}

// Int returns a key's number, or 0. Of an array with a value for each layer, it
// returns that layer's.
func (h *Header) Int(key string, layer int) int64 {
	switch v := h.Meta[key].(type) {
	case int64:
		return v
	case []int64:
		if layer < len(v) {
			return v[layer]
		}
	}
	return 0
}

// Len returns the length of a key's array, or 0.
func (h *Header) Len(key string) int64 {
	short, _ := h.Meta[key].([]int64)
	long, _ := h.Meta[key].(Length)
	return int64(len(short)) + int64(long)
}

var shardName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*)-\d{5}-of-(\d{5})(\.(?i:gguf))$`)
})

// Shards returns the names of all files of the model that a file belongs to, in order.
func Shards(name string) []string {
	m := shardName().FindStringSubmatch(name)
	if m == nil || m[2] == "00000" {
		return []string{name}
	}
	count, _ := strconv.Atoi(m[2])
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s-%05d-of-%s%s", m[1], i+1, m[2], m[3])
	}
	return names
}

// Read reads the header of the model that a file belongs to.
func Read(path string) (*Header, error) {
	all := &Header{Tensors: map[string]int64{}}
	for _, shard := range slices.Backward(Shards(path)) { // the first has the metadata
		h, err := readFile(shard)
		if err != nil {
			return nil, err
		}
		all.Meta = h.Meta
		maps.Copy(all.Tensors, h.Tensors)
	}
	return all, nil
}

func readFile(path string) (*Header, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a GGUF file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	h, err := decode(newDecoder(file, info.Size()))
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return h, nil
}

func decode(d *decoder) (*Header, error) {
	if string(d.bytes(4)) != "GGUF" {
		return nil, errNotGGUF
	}
	if version := d.uint(4); d.err == nil && version != 2 && version != 3 {
		return nil, fmt.Errorf("has version %d of GGUF, and only 2 and 3 are known", version)
	}
	tensors, keys := d.count(maxEntries), d.count(maxEntries)
	h := &Header{Meta: map[string]any{}, Tensors: map[string]int64{}}
	for ; keys > 0 && d.err == nil; keys-- {
		key := d.string()
		h.Meta[key] = d.value(d.uint(4))
	}

	// A tensor reaches to the next one, which spares a table of quantisations that
	// every release of the engine adds to.
	type placed struct {
		name   string
		offset int64
	}
	var list []placed
	for ; tensors > 0 && d.err == nil; tensors-- {
		name := d.string()
		d.skip(8*int64(d.uint(4)) + 4) // the dimensions and the type
		list = append(list, placed{name, d.count(1 << 50)})
	}
	if d.err != nil {
		return nil, d.err
	}
	slices.SortFunc(list, func(a, b placed) int { return cmp.Compare(b.offset, a.offset) })
	alignment := cmp.Or(max(h.Int("general.alignment", 0), 0), 32)
	end := d.left - (alignment-(d.size-d.left)%alignment)%alignment
	for _, t := range list {
		if t.offset > end {
			return nil, errCutShort
		}
		h.Tensors[t.name], end = end-t.offset, t.offset
	}
	return h, nil
}
