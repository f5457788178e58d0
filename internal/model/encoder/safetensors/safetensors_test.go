package safetensors_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/model/encoder/safetensors"
	"github.com/lore/lore/internal/model/modeltest"
)

func read(t *testing.T, content []byte, shape ...int) ([]float32, error) {
	name := filepath.Join(t.TempDir(), "model.safetensors")
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := safetensors.Open(name)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { file.Close() })
	return file.Floats("x", shape...)
}

func TestTypesAtAnyAlignment(t *testing.T) {
	for _, c := range []struct {
		header, data string
		want         []float32
	}{
		{`{"x":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}}`, "\x00\x00\x80\x3f\x00\x00\x20\xc0", []float32{1, -2.5}},
		{`{"x":{"dtype":"BF16","shape":[2],"data_offsets":[2,6]}}`, "..\x80\x3f\x20\xc0", []float32{1, -2.5}},
		{
			`{"x":{"dtype":"F16","shape":[5],"data_offsets":[0,10]}}`, "\x00\x3c\x00\xc1\x01\x00\xff\x7b\x00\xfc",
			[]float32{1, -2.5, 0x1p-24, 65504, float32(math.Inf(-1))},
		},
	} {
		for padding := range 4 {
			got, err := read(t, modeltest.Safetensors(c.header+strings.Repeat(" ", padding), []byte(c.data)), len(c.want))
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: got %v, %v", c.header, got, err)
			}
		}
	}
}

func TestDamage(t *testing.T) {
	with := func(header string) string { return string(modeltest.Safetensors(header, make([]byte, 8))) }
	for content, want := range map[string]string{
		"":                                   "read its header",
		"version https://git-lfs.github.com": "impossible length",
		"\xff\xff\xff\xff\xff\xff\xff\xff{}": "impossible length",
		with(`[]`):                           "its header",
		with(`null`):                         "no tensor x",
		with(`{"x":{"shape":"2"}}`):          `tensor "x"`,

		with(`{"x":{"data_offsets":[0,9]}}`):                                     "do not fit in its 44 bytes",
		with(`{"x":{"data_offsets":[-4,4]}}`):                                    "do not fit",
		with(`{"x":{"data_offsets":[8,0]}}`):                                     "do not fit",
		with(`{"x":{"data_offsets":[9223372036854775799,9223372036854775807]}}`): "do not fit",
		with(`{"x":{"data_offsets":[0,8]},"y":{"data_offsets":[0,8]}}`):          "do not fit",
		with(`{"x":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]}}`):         "the shape [1 2], not [2]",
		with(`{"x":{"dtype":"I32","shape":[2],"data_offsets":[0,8]}}`):           `the type "I32"`,
		with(`{"x":{"dtype":"F32","shape":[2],"data_offsets":[0,4]}}`):           "has 4 bytes",
		with(`{"x":{"dtype":"F32","shape":[2],"data_offsets":[8,8]}}`):           "has 0 bytes",
	} {
		if _, err := read(t, []byte(content), 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
