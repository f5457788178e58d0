package localtest

import (
	"cmp"
	_ "embed" // for the template
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// The architectures that a [Design] may have.
const (
	Llama    = "llama"     // attention in every layer
	FalconH1 = "falcon-h1" // attention and recurrent state in every layer
	Qwen35   = "qwen35"    // attention in every fourth layer, and recurrent state in the others
	Gemma3   = "gemma3"    // a sliding window in five layers of six
)

// Template is the chat template of made-up models: ChatML, with tool calls as JSON
// between <tool_call> tags.
//
//go:embed template.jinja
var Template string

// A Design is the dimensions of a made-up model.
type Design struct {
	Architecture                           string
	Layers, Width, FeedForward, Vocabulary int
	Heads, KVHeads, HeadSize, Context      int
	Inner, State, Groups, StateHeads       int // of recurrent layers
	Window                                 int
	Template                               string // in place of [Template]
	// Hollow leaves the weights out, as holes in the file: a model of any size then
	// takes no disk, and loads as one in Q4_K would. It says nothing of use.
	Hollow bool
}

// Tiny returns the design of a model of under a megabyte. A byte is one token. It
// writes random small letters and never stops by itself, unless a grammar binds it.
func Tiny(architecture string) Design {
	return Design{
		Architecture: architecture, Layers: 4, Width: 64, FeedForward: 128, Heads: 2, KVHeads: 1, HeadSize: 32, Context: 8192,
		Inner: 128, State: 32, Groups: 1, StateHeads: 4, Window: 512,
	}
}

// Write writes the model. The weights are random, and the same each time.
func (d Design) Write(path string) error {
	meta, tokens := vocabulary(d.Vocabulary)
	meta["general.architecture"], meta["tokenizer.chat_template"] = d.Architecture, cmp.Or(d.Template, Template)
	for key, value := range d.parameters() {
		meta[d.Architecture+"."+key] = value
	}
	w := weights{Design: d, random: rand.New(rand.NewPCG(1, 2))}
	w.matrix("token_embd.weight", d.Width, len(tokens))
	w.constant("output_norm.weight", 1, d.Width)
	w.output(tokens)
	for i := range d.Layers {
		w.prefix = fmt.Sprintf("blk.%d.", i)
		w.layer(i)
	}
	return write(path, meta, w.tensors)
}

func (d Design) parameters() map[string]any {
	p := map[string]any{
		"block_count": d.Layers, "context_length": d.Context, "embedding_length": d.Width, "feed_forward_length": d.FeedForward,
		"attention.head_count": d.Heads, "attention.head_count_kv": d.KVHeads, "attention.key_length": d.HeadSize,
		"attention.value_length": d.HeadSize, "attention.layer_norm_rms_epsilon": 1e-5, "rope.dimension_count": d.HeadSize,
	}
	if d.Architecture == FalconH1 || d.Architecture == Qwen35 {
		p["ssm.conv_kernel"], p["ssm.inner_size"], p["ssm.state_size"] = kernel, d.Inner, d.State
		p["ssm.group_count"], p["ssm.time_step_rank"] = d.Groups, d.StateHeads
	}
	switch d.Architecture {
	case Qwen35:
		p["full_attention_interval"], p["rope.dimension_sections"] = 4, []int32{6, 5, 5, 0}
	case Gemma3:
		p["attention.sliding_window"] = d.Window
	}
	return p
}

// vocabulary has a token for each byte, and unused ones up to the size.
func vocabulary(size int) (meta map[string]any, tokens []string) {
	const normal, unknown, control, unused, raw = 1, 2, 3, 5, 6
	tokens, types := []string{"<unk>", "<|im_start|>", "<|im_end|>", "▁"}, []int32{unknown, control, control, normal}
	for b := range 256 {
		tokens, types = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(types, raw)
	}
	for len(tokens) < size {
		tokens, types = append(tokens, fmt.Sprint("unused", len(tokens))), append(types, unused)
	}
	return map[string]any{
		"tokenizer.ggml.model": "llama", "tokenizer.ggml.tokens": tokens, "tokenizer.ggml.token_type": types,
		"tokenizer.ggml.bos_token_id": 1, "tokenizer.ggml.eos_token_id": 2,
		"tokenizer.ggml.add_bos_token": false, "tokenizer.ggml.add_space_prefix": false,
	}, tokens
}

// weights collects a design's tensors.
type weights struct {
	Design
	random  *rand.Rand
	prefix  string
	tensors []tensor
}

func (w *weights) add(name string, dims []int, f format, value func(i int) float64) {
	if w.Hollow {
		if f == q8 && dims[0]%q4k.block == 0 {
			f = q4k
		}
		w.tensors = append(w.tensors, tensor{name: w.prefix + name, dims: dims, format: f})
		return
	}
	values := make([]float32, elements(dims))
	for i := range values {
		values[i] = float32(value(i))
	}
	w.tensors = append(w.tensors, newTensor(w.prefix+name, dims, f, values))
}

func (w *weights) constant(name string, value float64, dims ...int) {
	w.add(name, dims, f32, func(int) float64 { return value })
}

func (w *weights) matrix(name string, in, out int) {
	w.add(name, []int{in, out}, q8, func(int) float64 { return w.random.NormFloat64() / math.Sqrt(float64(in)) })
}

// output favours small letters so strongly that replies are always valid text.
func (w *weights) output(tokens []string) {
	w.add("output.weight", []int{w.Width, len(tokens)}, q8, func(i int) float64 {
		if token := tokens[i/w.Width]; token < "<0x61>" || token > "<0x7A>" || !strings.HasPrefix(token, "<0x") {
			return 0
		}
		return 16 * w.random.NormFloat64() / math.Sqrt(float64(w.Width))
	})
}
