package encoder_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lore/lore/internal/model/encoder"
	"github.com/lore/lore/internal/model/modeltest"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func edit(dir, name string, change func([]byte) []byte) {
	name = filepath.Join(dir, name)
	must(0, os.WriteFile(name, change(must(os.ReadFile(name))), 0o600))
}

func TestLimit(t *testing.T) {
	model := open(t, modeltest.Tiny(t, modeltest.Embedding))
	got, want := must(model.Limit(6).Embed(t.Context(), "a b c d e f")), must(model.Embed(t.Context(), "a b c d"))
	if !slices.Equal(got, want) {
		t.Error("a limit is not the same as a shorter text")
	}
	if low, high := model.Limit(-1).MaxTokens(), model.Limit(6).Limit(1e6).MaxTokens(); low != 5 || high != 128 || model.MaxTokens() != 128 {
		t.Errorf("the limits are %d, %d and %d", low, high, model.MaxTokens())
	}
}

func TestTinyModelFindsSharedWords(t *testing.T) {
	model := open(t, modeltest.Tiny(t, modeltest.Embedding, strings.Fields("the staging port is open cats sleep all day long")...))
	similarity := func(a, b string) (sum float32) {
		other := must(model.Embed(t.Context(), b))
		for i, v := range must(model.Embed(t.Context(), a)) {
			sum += v * other[i]
		}
		return sum
	}
	if near, far := similarity("staging port", "The staging port is open"), similarity("staging port", "Cats sleep all day long"); near < far+0.1 {
		t.Errorf("%g is not well above %g", near, far)
	}
}

func TestConcurrentCallsRepeatExactlyUntilClosed(t *testing.T) {
	model := open(t, modeltest.Tiny(t, modeltest.Embedding))
	var running, done sync.WaitGroup
	for i := range 4 {
		text := strings.Repeat("ab ", 1+5*i)
		want := must(model.Embed(t.Context(), text))
		running.Add(1)
		done.Go(func() {
			ready := sync.OnceFunc(running.Done)
			defer ready()
			for calls := 0; ; calls++ {
				got, err := model.Embed(t.Context(), text)
				if errors.Is(err, encoder.ErrClosed) {
					return
				}
				if !slices.Equal(got, want) {
					t.Errorf("%q changed: %v", text, err)
					return
				}
				if calls == 10 {
					ready()
				}
			}
		})
	}
	running.Wait()
	if err := errors.Join(model.Limit(9).Close(), model.Close()); err != nil {
		t.Error(err)
	}
	done.Wait()
}

// impatient ends when it has been asked once.
type impatient struct {
	context.Context
	asked int
}

func (c *impatient) Err() error {
	if c.asked++; c.asked > 1 {
		return context.Canceled
	}
	return nil
}

func TestContextEndsACallBetweenLayers(t *testing.T) {
	model := open(t, modeltest.Tiny(t, modeltest.Embedding))
	if _, err := model.Embed(&impatient{Context: t.Context()}, "a"); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestIdleModelLeavesResidentMemory(t *testing.T) {
	dir := modeltest.Tiny(t, modeltest.Embedding)
	resident := func() (kB int) { // where the system tells
		maps, _ := os.ReadFile("/proc/self/smaps")
		_, mapping, _ := strings.Cut(string(maps), filepath.Join(dir, "model.safetensors"))
		_, rss, _ := strings.Cut(mapping, "\nRss:")
		fmt.Sscan(rss, &kB)
		return kB
	}
	synctest.Test(t, func(t *testing.T) {
		model := open(t, dir)
		for range 2 {
			want, busy := must(model.Embed(t.Context(), "a")), resident()
			time.Sleep(2 * time.Minute)
			if idle := resident(); idle > 0 || busy == 0 && runtime.GOOS == "linux" {
				t.Errorf("%d kB when busy, and %d kB when idle", busy, idle)
			}
			if !slices.Equal(must(model.Embed(t.Context(), "a")), want) {
				t.Error("the vector changed")
			}
		}
	})
}

func TestWrongTask(t *testing.T) {
	_, err := open(t, modeltest.Tiny(t, modeltest.Labelling)).Score(t.Context(), "a", "b")
	wantError(t, err, "not a cross-encoder")
	_, err = open(t, modeltest.Tiny(t, modeltest.Scoring)).Classify(t.Context(), "a")
	wantError(t, err, "not a token classifier")
}

func TestOtherSpellingsOfAFolder(t *testing.T) {
	b := modeltest.NewBERT(modeltest.Embedding, 1)
	want := must(open(t, b.Write(t, t.TempDir())).Embed(t.Context(), "Some text"))

	renamed := map[string]modeltest.Tensor{}
	for name, tensor := range b.Tensors {
		renamed["bert."+strings.NewReplacer("Norm.weight", "Norm.gamma", "Norm.bias", "Norm.beta").Replace(name)] = tensor
	}
	b.Tensors = renamed
	dir := b.Write(t, t.TempDir())
	for _, name := range encoder.Files[:3] {
		edit(dir, name, func(text []byte) []byte {
			return append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
		})
	}
	if !slices.Equal(must(open(t, dir).Embed(t.Context(), "Some text")), want) {
		t.Error("the vector changed")
	}
}

func TestMissingFile(t *testing.T) {
	for _, name := range encoder.Files {
		dir := modeltest.Tiny(t, modeltest.Embedding)
		os.Remove(filepath.Join(dir, name))
		if _, err := encoder.Open(dir); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), name) {
			t.Errorf("without %s: %v", name, err)
		}
	}
}

func TestWrongConfiguration(t *testing.T) {
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"model_type", "mpnet", `model_type is "mpnet"`},
		{"hidden_act", "relu", `hidden_act is "relu"`},
		{"num_attention_heads", 0, "num_attention_heads is 0"},
		{"num_attention_heads", 5, "does not divide into 5 heads"},
		{"intermediate_size", 1 << 30, "not from 1 to 16384"},
		{"hidden_size", "64", "config.json"},
		{"hidden_size", 32, "has the shape [192 64], not [192 32]"},
		{"num_hidden_layers", 3, "no tensor encoder.layer.2."},
		{"vocab_size", 100, "vocab.txt has 192 tokens"},
		{"layer_norm_eps", -1, "layer_norm_eps is -1"},
	} {
		b := modeltest.NewBERT(modeltest.Embedding, 1)
		b.Config[c.key] = c.value
		_, err := encoder.Open(b.Write(t, t.TempDir()))
		wantError(t, err, c.want)
	}
}

// use makes the call that a kind of model is for.
func use(ctx context.Context, model *encoder.Model, kind modeltest.Kind) (err error) {
	switch kind {
	case modeltest.Embedding:
		_, err = model.Embed(ctx, "some text")
	case modeltest.Scoring:
		_, err = model.Score(ctx, "some", "text")
	case modeltest.Labelling:
		_, err = model.Classify(ctx, "some text")
	}
	return err
}

var kinds = []modeltest.Kind{modeltest.Embedding, modeltest.Scoring, modeltest.Labelling}

func TestWeightsThatAreNotNumbers(t *testing.T) {
	for _, kind := range kinds {
		b := modeltest.NewBERT(kind, 1)
		for name, tensor := range b.Tensors {
			if strings.HasSuffix(name, "layer.0.intermediate.dense.weight") {
				tensor.Values[0] = float32(math.NaN())
			}
		}
		wantError(t, use(t.Context(), open(t, b.Write(t, t.TempDir())), kind), "weights are damaged")
	}
}

func TestFileCutShortWhileInUse(t *testing.T) {
	// At half its size, the first read that fails is in assembly.
	for _, share := range []int64{0, 50} {
		dir := modeltest.Tiny(t, modeltest.Embedding)
		model, name := open(t, dir), filepath.Join(dir, "model.safetensors")
		must(0, os.Truncate(name, must(os.Stat(name)).Size()*share/100))
		if _, err := model.Embed(t.Context(), "a"); runtime.GOOS == "linux" || err != nil {
			wantError(t, err, "changed or became unreadable")
		}
	}
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for _, kind := range kinds {
		dir := modeltest.Tiny(t, kind)
		for range 60 {
			name, good := encoder.Files[random.IntN(len(encoder.Files))], []byte(nil)
			edit(dir, name, func(data []byte) []byte {
				good = bytes.Clone(data)
				at := random.IntN(min(len(data), 4000)) // The weights' header is about this long.
				if random.IntN(8) == 0 {
					return data[:at]
				}
				data[at] = "0123456789-\n\xff"[random.IntN(13)]
				return data
			})
			model, err := encoder.Open(dir)
			if err == nil {
				err = errors.Join(use(t.Context(), model, kind), model.Close())
			}
			if err != nil {
				refused++
			}
			edit(dir, name, func([]byte) []byte { return good })
		}
	}
	if refused < 60 {
		t.Errorf("only %d damaged folders were refused", refused)
	}
}

func BenchmarkEmbed(b *testing.B) {
	model := open(b, modeltest.Dir(b, modeltest.Embedder))
	for _, tokens := range []int{8, 16, 128, 256} {
		b.Run(fmt.Sprint(tokens), func(b *testing.B) {
			b.ReportAllocs()
			text := strings.Repeat("word ", tokens-2)
			for b.Loop() {
				must(model.Embed(b.Context(), text))
			}
		})
	}
}
