//go:build unix

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/lore/lore/internal/model/modeltest"
)

// onnxRepo has the same weights as the encoder's model, in float32.
const onnxRepo = "Xenova/all-MiniLM-L6-v2"

//go:embed baseline.py
var script string

// A baseline is ONNX Runtime in a Python process.
type baseline struct {
	version string
	process *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
}

func startBaseline(ctx context.Context, python, root string) (*baseline, error) {
	dir, err := modeltest.Pull(ctx, root, onnxRepo, "onnx/model.onnx", "tokenizer.json")
	if err != nil {
		return nil, err
	}
	b := &baseline{process: exec.CommandContext(ctx, python, "-c", script,
		filepath.Join(dir, "onnx", "model.onnx"), filepath.Join(dir, "tokenizer.json"))}
	b.process.Stderr = os.Stderr
	if b.in, err = b.process.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := b.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := b.process.Start(); err != nil {
		return nil, err
	}
	if b.out = json.NewDecoder(out); b.out.Decode(&b.version) != nil {
		return nil, fmt.Errorf("%s needs the packages onnxruntime and tokenizers: %w", python, b.close())
	}
	return b, nil
}

func (b *baseline) embed(text string) ([]float32, time.Duration, error) {
	var answer struct {
		Vector []float32
		CPU    time.Duration
	}
	if err := json.NewEncoder(b.in).Encode(text); err != nil {
		return nil, 0, err
	}
	err := b.out.Decode(&answer)
	return answer.Vector, answer.CPU, err
}

func (b *baseline) close() error {
	b.in.Close()
	return b.process.Wait()
}
