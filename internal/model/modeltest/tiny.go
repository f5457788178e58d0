package modeltest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A Kind is what a [BERT] is for.
type Kind string

// The kinds, by their names in a model's configuration.
const (
	Embedding Kind = "BertModel"
	Scoring   Kind = "BertForSequenceClassification"
	Labelling Kind = "BertForTokenClassification"
	// Compressing is Labelling with two classes that have no names, as LLMLingua-2 is.
	Compressing Kind = "LLMLingua-2"
)

// A BERT is a tiny model with random weights, which a test may change before it writes it.
// It understands nothing, but texts that share their words get similar vectors.
type BERT struct {
	Config     map[string]any
	Vocabulary []string
	Tensors    map[string]Tensor
}

// A Tensor has its values row by row.
type Tensor struct {
	Shape  []int
	Values []float32
}

// Tiny writes a [BERT] to a new folder, and returns the folder.
func Tiny(t testing.TB, kind Kind, words ...string) string {
	t.Helper()
	return NewBERT(kind, 1, words...).Write(t, t.TempDir())
}

// NewBERT makes a model of 64 dimensions that reads 128 tokens. It knows the given words in
// lower case, and spells other ASCII letter by letter. The seed decides its weights.
func NewBERT(kind Kind, seed uint64, words ...string) *BERT {
	const hidden, inner, layers, positions = 64, 70, 2, 128
	b := &BERT{Vocabulary: []string{"[PAD]", "[UNK]", "[CLS]", "[SEP]"}, Tensors: map[string]Tensor{}}
	for c := '!'; c <= '~'; c++ {
		b.Vocabulary = append(b.Vocabulary, string(c), "##"+string(c))
	}
	for _, word := range words {
		b.Vocabulary = append(b.Vocabulary, strings.ToLower(word))
	}
	b.Config = map[string]any{
		"model_type": "bert", "architectures": []Kind{kind}, "vocab_size": len(b.Vocabulary),
		"hidden_size": hidden, "intermediate_size": inner, "num_hidden_layers": layers,
		"num_attention_heads": 4, "max_position_embeddings": positions, "type_vocab_size": 2,
	}

	random := rand.New(rand.NewPCG(seed, 0))
	add := func(name string, mean, spread float64, shape ...int) {
		size := 1
		for _, n := range shape {
			size *= n
		}
		values := make([]float32, size)
		for i := range values {
			values[i] = float32(mean + spread*random.NormFloat64())
		}
		b.Tensors[name] = Tensor{shape, values}
	}
	linear := func(name string, spread float64, out, in int) {
		add(name+".weight", 0, spread/math.Sqrt(float64(in)), out, in)
		add(name+".bias", 0, 0.01, out)
	}
	norm := func(name string) {
		add(name+".weight", 1, 0.1, hidden)
		add(name+".bias", 0, 0.01, hidden)
	}

	base := "bert."
	switch kind {
	case Embedding:
		base = ""
	case Scoring:
		b.Config["id2label"] = map[int]string{0: "LABEL_0"}
		linear("bert.pooler.dense", 1, hidden, hidden)
		linear("classifier", 1, 1, hidden)
	case Labelling:
		b.Config["id2label"] = map[int]string{0: "O", 1: "B-PER", 2: "I-PER"}
		linear("classifier", 1, 3, hidden)
	case Compressing:
		b.Config["architectures"] = []Kind{Labelling}
		linear("classifier", 1, 2, hidden)
	}
	add(base+"embeddings.word_embeddings.weight", 0, 1, len(b.Vocabulary), hidden)
	add(base+"embeddings.position_embeddings.weight", 0, 0.1, positions, hidden)
	add(base+"embeddings.token_type_embeddings.weight", 0, 0.03, 2, hidden)
	norm(base + "embeddings.LayerNorm")
	for i := range layers {
		at := fmt.Sprintf("%sencoder.layer.%d.", base, i)
		for _, name := range []string{"query", "key", "value"} {
			linear(at+"attention.self."+name, 1, hidden, hidden)
		}
		linear(at+"attention.output.dense", 0.3, hidden, hidden)
		norm(at + "attention.output.LayerNorm")
		linear(at+"intermediate.dense", 1, inner, hidden)
		linear(at+"output.dense", 0.1, hidden, inner)
		norm(at + "output.LayerNorm")
	}
	return b
}

// Write makes dir a model's folder, and returns it.
func (b *BERT) Write(t testing.TB, dir string) string {
	t.Helper()
	must := func(data []byte, err error) []byte {
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	header, data := map[string]any{"__metadata__": map[string]string{"format": "pt"}}, []byte(nil)
	for _, name := range slices.Sorted(maps.Keys(b.Tensors)) {
		from := len(data)
		data = must(binary.Append(data, binary.LittleEndian, b.Tensors[name].Values))
		header[name] = map[string]any{"dtype": "F32", "shape": b.Tensors[name].Shape, "data_offsets": []int{from, len(data)}}
	}
	must(nil, os.MkdirAll(dir, 0o750))
	for name, content := range map[string][]byte{
		"config.json":           must(json.Marshal(b.Config)),
		"tokenizer_config.json": []byte(`{"do_lower_case": true}`),
		"vocab.txt":             []byte(strings.Join(b.Vocabulary, "\n") + "\n"),
		"model.safetensors":     Safetensors(string(must(json.Marshal(header))), data),
	} {
		must(nil, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return dir
}

// Safetensors joins a header and data into a file's content.
func Safetensors(header string, data []byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), data)
}
