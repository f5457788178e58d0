// Package plan decides how local models share a machine's memory. It is pure: it
// reckons with what a model's header says, and starts nothing.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/local/gguf"
)

// A Shape is what decides the memory that a model takes.
type Shape struct {
	Weights Bytes
	Layers  []Layer
	Context int // that it was trained for

	Width, FeedForward, Heads, Vocabulary int64
}

// A Layer has attention, recurrent state, both or neither.
type Layer struct {
	KVHeads, KeySize, ValueSize int64
	Window                      int   // of sliding attention; 0 sees the whole context
	State                       Bytes // recurrent, whatever the context
}

const maxLayers = 1024

// windowPeriods says how often a layer sees the whole context, for architectures
// whose files leave that to the engine.
var windowPeriods = map[string]int64{"gemma2": 2, "gemma3": 6, "gemma3n": 5, "gpt-oss": 2, "cohere2": 4, "olmo2": 4, "exaone4": 4}

// ShapeOf reads a model's shape. A layer's kind goes by its tensors: head counts
// mislead on hybrids, and a list of architectures would lack tomorrow's.
func ShapeOf(h *gguf.Header) (Shape, error) {
	r := reader{h, h.String("general.architecture")}
	layers := r.int("block_count", 0) - r.int("nextn_predict_layers", 0)
	s := Shape{
		Context: int(r.int("context_length", 0)), Width: r.int("embedding_length", 0), Vocabulary: h.Len("tokenizer.ggml.tokens"),
	}
	if layers < 1 || layers > maxLayers || s.Context < 1 || s.Vocabulary == 0 {
		return s, errors.New("is not a language model: its header lacks layers, a context length or a vocabulary")
	}
	for _, size := range h.Tensors {
		s.Weights += Bytes(size)
	}
	for i := range int(layers) {
		layer := Layer{State: r.state(i)}
		// The last layers of some models read the cache of earlier ones.
		if r.has(i, "attn_output") && int64(i) < layers-r.int("attention.shared_kv_layers", 0) {
			r.attention(i, &layer)
		}
		s.Layers = append(s.Layers, layer)
		s.Heads = max(s.Heads, r.int("attention.head_count", i))
		s.FeedForward = max(s.FeedForward, r.int("feed_forward_length", i), r.int("expert_used_count", 0)*r.int("expert_feed_forward_length", 0))
	}
	return s, nil
}

type reader struct {
	*gguf.Header
	architecture string
}

// int keeps a damaged header's numbers small enough to multiply.
func (r reader) int(key string, layer int) int64 {
	return min(max(r.Int(r.architecture+"."+key, layer), 0), 1<<24)
}

func (r reader) has(layer int, tensor string) bool {
	_, ok := r.Tensors[fmt.Sprintf("blk.%d.%s.weight", layer, tensor)]
	return ok
}

func (r reader) attention(i int, l *Layer) {
	heads := r.int("attention.head_count", i)
	size := r.int("embedding_length", 0) / max(heads, 1)
	l.KVHeads = cmp.Or(r.int("attention.head_count_kv", i), heads)
	l.KeySize, l.ValueSize = cmp.Or(r.int("attention.key_length", 0), size), cmp.Or(r.int("attention.value_length", 0), size)
	if r.int("attention.key_length_mla", 0) > 0 {
		l.ValueSize = 0 // latent attention derives values from the keys
	}
	if r.slides(i) {
		l.Window = int(r.int("attention.sliding_window", 0))
		l.KeySize, l.ValueSize = cmp.Or(r.int("attention.key_length_swa", 0), l.KeySize), cmp.Or(r.int("attention.value_length_swa", 0), l.ValueSize)
	}
}

func (r reader) slides(layer int) bool {
	const pattern = "attention.sliding_window_pattern"
	if r.Len(r.architecture+"."+pattern) > 0 {
		return r.int(pattern, layer) != 0
	}
	period := cmp.Or(r.int(pattern, 0), windowPeriods[r.architecture], 1)
	return int64(layer+1)%period != 0
}

// state returns a layer's recurrent state, which is always in 32-bit floats.
func (r reader) state(layer int) Bytes {
	var floats int64
	switch width := r.int("embedding_length", 0); {
	case r.has(layer, "ssm_conv1d"):
		inner, state := r.int("ssm.inner_size", 0), r.int("ssm.state_size", 0)
		floats = (r.int("ssm.conv_kernel", 0)-1)*(inner+2*r.int("ssm.group_count", 0)*state) + state*inner
	case r.has(layer, "shortconv.conv"):
		floats = width * (r.int("shortconv.l_cache", 0) - 1)
	case strings.Contains(r.architecture, "rwkv"):
		floats = width * (2 + r.int("wkv.head_size", 0))
	}
	return Bytes(4 * max(floats, 0))
}
