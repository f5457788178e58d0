package encoder

import (
	"fmt"
	"slices"

	"github.com/lore/lore/internal/model/encoder/kernel"
	"github.com/lore/lore/internal/model/encoder/safetensors"
)

// A task is what a model can do besides embedding.
type task int

const (
	scoring task = iota + 1
	labelling
)

// A network is a model's weights, which point into its file.
type network struct {
	config
	words, positions, segments kernel.Matrix
	norm                       norm
	layers                     []layer

	task               task
	pooler, classifier linear
}

type layer struct {
	query, key, value, merge linear
	attentionNorm            norm
	expand, contract         linear
	outputNorm               norm
}

type linear struct {
	kernel.Matrix
	bias []float32
}

type norm struct {
	gain, bias []float32
	epsilon    float32
}

func load(file *safetensors.File, c config) (*network, error) {
	l, base := loader{file: file, config: c}, ""
	if file.Shape("bert.embeddings.word_embeddings.weight") != nil {
		base = "bert." // as in a model with a head
	}
	n := &network{
		config:    c,
		words:     l.matrix(base+"embeddings.word_embeddings", c.Vocabulary, c.Hidden),
		positions: l.matrix(base+"embeddings.position_embeddings", c.Positions, c.Hidden),
		segments:  l.matrix(base+"embeddings.token_type_embeddings", c.Segments, c.Hidden),
		norm:      l.norm(base + "embeddings.LayerNorm"),
	}
	for i := range c.Layers {
		at := fmt.Sprintf("%sencoder.layer.%d.", base, i)
		n.layers = append(n.layers, layer{
			query:         l.linear(at+"attention.self.query", c.Hidden, c.Hidden),
			key:           l.linear(at+"attention.self.key", c.Hidden, c.Hidden),
			value:         l.linear(at+"attention.self.value", c.Hidden, c.Hidden),
			merge:         l.linear(at+"attention.output.dense", c.Hidden, c.Hidden),
			attentionNorm: l.norm(at + "attention.output.LayerNorm"),
			expand:        l.linear(at+"intermediate.dense", c.Inner, c.Hidden),
			contract:      l.linear(at+"output.dense", c.Hidden, c.Inner),
			outputNorm:    l.norm(at + "output.LayerNorm"),
		})
	}
	switch {
	case slices.Contains(c.Architectures, "BertForSequenceClassification") && len(c.Labels) == 1 && c.Segments > 1:
		n.task, n.pooler = scoring, l.linear(base+"pooler.dense", c.Hidden, c.Hidden)
	case slices.Contains(c.Architectures, "BertForTokenClassification") && len(c.Labels) > 0:
		n.task = labelling
	}
	if n.task != 0 {
		n.classifier = l.linear("classifier", len(c.Labels), c.Hidden)
	}
	return n, l.err
}

// A loader keeps its first error.
type loader struct {
	config
	file *safetensors.File
	err  error
}

func (l *loader) floats(name string, shape ...int) (values []float32) {
	if l.err == nil {
		values, l.err = l.file.Floats(name, shape...)
	}
	return values
}

func (l *loader) matrix(name string, rows, cols int) kernel.Matrix {
	return kernel.Matrix{Data: l.floats(name+".weight", rows, cols), Rows: rows, Cols: cols, Stride: cols}
}

func (l *loader) linear(name string, out, in int) linear {
	return linear{l.matrix(name, out, in), l.floats(name+".bias", out)}
}

func (l *loader) norm(name string) norm {
	gain, bias := name+".weight", name+".bias"
	if l.file.Shape(name+".gamma") != nil { // as in models that came from TensorFlow
		gain, bias = name+".gamma", name+".beta"
	}
	return norm{l.floats(gain, l.Hidden), l.floats(bias, l.Hidden), l.Epsilon}
}
