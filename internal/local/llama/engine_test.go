package llama

import (
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/catalog"
	"github.com/lore/lore/internal/local/plan"
)

const (
	oldHelp = `-c,    --ctx-size N      size of the context
-fa,   --flash-attn      enable Flash Attention
-ctk,  --cache-type-k TYPE   KV cache data type for K (default: f16)
-ngl,  --gpu-layers, --n-gpu-layers N   layers in VRAM
`
	forkHelp = `----- common params -----

-c,    --ctx-size N      size of the context
-fa,   --flash-attn [on|off|auto]   Flash Attention
-ctk,  --cache-type-k TYPE   KV cache data type for K
                         allowed values: f16, q8_0,
                         turbo3, turbo4
                         (default: f16)
-ngl,  --gpu-layers, --n-gpu-layers N   layers in VRAM
-fit,  --fit [on|off]    fit the device
`
	apple  = "Available devices:\n  MTL0: Apple M4 (10922 MiB, 10921 MiB free)\n  BLAS: Accelerate (0 MiB, 0 MiB free)\n"
	nvidia = "Available devices:\n  CUDA0: NVIDIA GeForce RTX 3060 (12288 MiB, 11000 MiB free)\n"
)

func TestTheCommandFollowsTheEngineAndItsDevices(t *testing.T) {
	for name, c := range map[string]struct {
		help, devices string
		share         float64
		flags         []string
		want          string
	}{
		"CPU":             {forkHelp, "", 0, nil, "--flash-attn on --fit off"},
		"Metal":           {forkHelp, apple, 1, nil, "--flash-attn on --n-gpu-layers 999 --fit off"},
		"Metal, in part":  {forkHelp, apple, 0.8, nil, "--flash-attn on"},
		"a card":          {forkHelp, nvidia, 1, nil, "--flash-attn on"},
		"old":             {oldHelp, nvidia, 1, nil, "--flash-attn --n-gpu-layers 999"},
		"old, in part":    {oldHelp, nvidia, 0.5, nil, "--flash-attn --n-gpu-layers 18"},
		"the user's word": {forkHelp, apple, 1, []string{" -ngl 3", "--fit=on", "a b"}, "--flash-attn on -ngl 3 --fit on a b"},
	} {
		p := plan.Placement{Config: plan.Config{Context: 4096, KVType: "q8_0"}, GPUShare: c.share}
		args := newUserFlags(parseEngine(c.help, "", c.devices), c.flags).command(catalog.Files{Shards: []string{"m.gguf"}}, "m", p, 40)
		if got := strings.Join(args, " "); got != "--model m.gguf --ctx-size 4096 --cache-type-k q8_0 "+c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestTheMachineIsReadFromTheEngine(t *testing.T) {
	mac := parseEngine(forkHelp, "", apple).machine(16<<30, config.Local{})
	if !mac.Unified || mac.Limit() != 10922<<20 || mac.Allowance() != 14*plan.GB || !slices.Equal(mac.KVTypes, []string{"f16", "q8_0", "turbo3", "turbo4"}) {
		t.Errorf("a Mac: %+v", mac)
	}
	if pc := parseEngine(oldHelp, "", nvidia).machine(16<<30, config.Local{}); pc.Unified || pc.Limit() != 14*plan.GB+12<<30 {
		t.Errorf("a card: %+v", pc)
	}
}

func TestTheEngineGetsNoSecretsOrHiddenOptions(t *testing.T) {
	for _, name := range []string{"LLAMA_ARG_CTX_SIZE", "LORE_DATABASE_URL", "OPENAI_API_KEY", "HF_TOKEN", "CUDA_VISIBLE_DEVICES"} {
		t.Setenv(name, "marked")
	}
	if got := slices.DeleteFunc(engineEnv(), func(v string) bool { return !strings.HasSuffix(v, "=marked") }); !slices.Equal(got, []string{"CUDA_VISIBLE_DEVICES=marked"}) {
		t.Errorf("it gets %v", got)
	}
}

func TestQuoteFindsTheCause(t *testing.T) {
	for output, want := range map[string]string{
		"0.00.1 I srv init: no error here\n0.00.2 W srv init: something is disabled\n":      "",
		"0.00.1 I loading\n0.00.2 E alloc:   out of room\n0.00.3 E alloc: out of room\n":    ": alloc: out of room",
		"ggml.c:12: GGML_ASSERT(n > 0) failed\n":                                            ": ggml.c:12: GGML_ASSERT(n > 0) failed",
		"llama-server: /lib/libc.so.6: version `GLIBC_2.38' not found (required by x.so)\n": ": llama-server: /lib/libc.so.6: version `GLIBC_2.38' not found (required by x.so)",
		"dyld[7]: Library not loaded: @rpath/libllama.dylib\n":                              ": dyld[7]: Library not loaded: @rpath/libllama.dylib",
	} {
		if got := quote(output); got != want {
			t.Errorf("of %q: %q", output, got)
		}
	}
}
