package gguf_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lore/lore/internal/local/gguf"
	"github.com/lore/lore/internal/local/localtest"
	"github.com/lore/lore/internal/local/plan"
)

func TestRead(t *testing.T) {
	h, err := gguf.Read(localtest.Model(t, localtest.Qwen35).File)
	if err != nil {
		t.Fatal(err)
	}
	got := []int64{
		h.Int("qwen35.block_count", 9), h.Int("qwen35.rope.dimension_sections", 1), h.Int("qwen35.rope.dimension_sections", 9),
		h.Len("tokenizer.ggml.tokens"), h.Tensors["blk.0.ffn_up.weight"], h.Tensors["blk.3.attn_output.weight"],
	}
	if want := []int64{4, 5, 0, 260, 64 * 128 * 34 / 32, 64 * 64 * 34 / 32}; !slices.Equal(got, want) || h.String("tokenizer.chat_template") != localtest.Template {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestShards(t *testing.T) {
	for name, want := range map[string]string{
		"a.gguf":                  "a.gguf",
		"q/a-00002-of-00002.gguf": "q/a-00001-of-00002.gguf q/a-00002-of-00002.gguf",
		"a-00001-of-00000.gguf":   "a-00001-of-00000.gguf",
	} {
		if got := strings.Join(gguf.Shards(name), " "); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
	if n := len(gguf.Shards("a-00001-of-00100.gguf")); n != 100 {
		t.Errorf("%d of 100", n)
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	path := localtest.Model(t, localtest.Llama).File
	whole, _ := os.ReadFile(path)
	for content, want := range map[string]string{
		"":                           "is not a GGUF file",
		"version https://git-lfs":    "is not a GGUF file",
		"GGUF\x01\x00\x00\x00":       "has version 1",
		string(whole[:100]):          "is cut short",
		string(whole[:len(whole)/2]): "is cut short",
		string(whole[:8]) + strings.Repeat("\xff", 16): "has a damaged header",
	} {
		os.WriteFile(path, []byte(content), 0o600)
		if _, err := gguf.Read(path); err == nil || !strings.Contains(err.Error(), path+" "+want) {
			t.Errorf("of %.20q: %v, want %s", content, err, want)
		}
	}
	if _, err := gguf.Read(filepath.Dir(path)); err == nil {
		t.Error("a folder was read")
	}
}

func TestADamagedHeaderIsRefusedOrPlanned(t *testing.T) {
	path := localtest.Model(t, localtest.FalconH1).File
	whole, _ := os.ReadFile(path)
	damage := rapid.MapOfN(rapid.IntRange(0, 1000), rapid.Byte(), 1, 4)
	for seed := range 300 {
		data := slices.Clone(whole)
		for i, b := range damage.Example(seed) {
			data[i] = b
		}
		os.WriteFile(path, data, 0o600)
		h, err := gguf.Read(path)
		if err != nil {
			continue
		}
		if shape, err := plan.ShapeOf(h); err == nil {
			if p := plan.Fit(plan.Machine{RAM: 16 << 30}, []plan.Want{{Shape: shape}})[0]; p.Err == nil && p.Estimate.Total() < shape.Weights {
				t.Errorf("seed %d: %+v", seed, p)
			}
		}
	}
}
