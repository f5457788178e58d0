package localtest

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Convert writes a Q8_0 GGUF file of a SmolLM2 model, from a folder with its
// config.json, tokenizer.json, tokenizer_config.json and model.safetensors.
func Convert(dir, path string) error {
	var errs []error
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, name))
		errs = append(errs, err)
		return data
	}
	config, stored := gjson.ParseBytes(read("config.json")), read("model.safetensors")
	meta := convertTokenizer(gjson.ParseBytes(read("tokenizer.json")))
	meta["tokenizer.chat_template"] = gjson.GetBytes(read("tokenizer_config.json"), "chat_template").Str
	if err := errors.Join(errs...); err != nil {
		return err
	}
	number := func(key string) int { return int(config.Get(key).Int()) }
	headSize := number("hidden_size") / max(number("num_attention_heads"), 1)
	maps.Copy(meta, map[string]any{
		"general.architecture": Llama, "llama.block_count": number("num_hidden_layers"),
		"llama.context_length": number("max_position_embeddings"), "llama.embedding_length": number("hidden_size"),
		"llama.feed_forward_length": number("intermediate_size"), "llama.attention.head_count": number("num_attention_heads"),
		"llama.attention.head_count_kv": number("num_key_value_heads"), "llama.rope.dimension_count": headSize,
		"llama.rope.freq_base": config.Get("rope_theta").Float(), "llama.attention.layer_norm_rms_epsilon": config.Get("rms_norm_eps").Float(),
		"tokenizer.ggml.bos_token_id": number("bos_token_id"), "tokenizer.ggml.eos_token_id": number("eos_token_id"),
	})
	tensors, err := convertTensors(stored, headSize)
	if err != nil {
		return fmt.Errorf("model.safetensors: %w", err)
	}
	return write(path, meta, tensors)
}

func convertTokenizer(tokenizer gjson.Result) map[string]any {
	const normal, control = 1, 3
	vocab := tokenizer.Get("model.vocab").Map()
	tokens := slices.SortedFunc(maps.Keys(vocab), func(a, b string) int { return cmp.Compare(vocab[a].Num, vocab[b].Num) })
	types := slices.Repeat([]int32{normal}, len(tokens))
	for _, added := range tokenizer.Get("added_tokens.#(special==true)#.id").Array() {
		types[added.Int()] = control
	}
	var merges []string
	for _, merge := range tokenizer.Get("model.merges").Array() {
		merges = append(merges, merge.Str)
	}
	return map[string]any{
		"tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": "smollm", "tokenizer.ggml.tokens": tokens,
		"tokenizer.ggml.token_type": types, "tokenizer.ggml.merges": merges, "tokenizer.ggml.add_bos_token": false,
	}
}

func convertTensors(stored []byte, headSize int) (tensors []tensor, err error) {
	if len(stored) < 8 || binary.LittleEndian.Uint64(stored) > uint64(len(stored)-8) {
		return nil, errors.New("not a safetensors file")
	}
	rename := strings.NewReplacer(
		"model.embed_tokens", "token_embd", "model.norm", "output_norm", "lm_head", "output", "model.layers", "blk",
		"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
		"self_attn.o_proj", "attn_output", "self_attn.", "attn_", "mlp.", "ffn_", "_proj", "")
	start := 8 + binary.LittleEndian.Uint64(stored)
	for name, entry := range gjson.ParseBytes(stored[8:start]).ForEach {
		if name.Str == "__metadata__" {
			continue
		}
		from, to := start+entry.Get("data_offsets.0").Uint(), start+entry.Get("data_offsets.1").Uint()
		if entry.Get("dtype").Str != "BF16" || to > uint64(len(stored)) {
			return nil, fmt.Errorf("%s is cut short or not in BF16", name.Str)
		}
		values := make([]float32, (to-from)/2)
		for i := range values {
			values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(stored[from+2*uint64(i):])) << 16)
		}
		dims, f := []int{len(values)}, f32
		if width := int(entry.Get("shape.1").Int()); width > 0 {
			dims, f = []int{width, len(values) / width}, q8
		}
		if strings.Contains(name.Str, ".q_proj") || strings.Contains(name.Str, ".k_proj") {
			values = interleave(values, dims[0], headSize)
		}
		tensors = append(tensors, newTensor(rename.Replace(name.Str), dims, f, values))
	}
	return tensors, nil
}

// interleave shuffles the two halves of each head's rows together, as the engine's
// rotary embedding pairs neighbours where the original pairs halves.
func interleave(values []float32, width, headSize int) []float32 {
	result := make([]float32, 0, len(values))
	for head := range slices.Chunk(values, width*headSize) {
		for row := range headSize {
			from := (row/2 + row%2*headSize/2) * width
			result = append(result, head[from:from+width]...)
		}
	}
	return result
}
