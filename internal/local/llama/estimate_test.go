package llama

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/localtest"
	"github.com/lore/lore/internal/local/plan"
)

func TestTheEstimateIsWithinATenthOfTheEnginesFigures(t *testing.T) {
	sliding, odd := localtest.Tiny(localtest.Gemma3), localtest.Tiny(localtest.Llama)
	sliding.Layers, odd.HeadSize = 7, 48
	specialist := localtest.LikeSpecialist
	specialist.Layers = 2
	for name, c := range map[string]struct {
		design  localtest.Design // or else the real model
		context int
		kvType  string
		flags   []string
	}{
		"real":          {},
		"llama":         {design: localtest.Tiny(localtest.Llama), kvType: "f16", context: 5000},
		"falcon-h1":     {design: localtest.Tiny(localtest.FalconH1), kvType: "q4_0"},
		"qwen35":        {design: localtest.Tiny(localtest.Qwen35)},
		"sliding":       {design: sliding, kvType: "f32"},
		"odd heads":     {design: odd},
		"wide":          {design: specialist, flags: []string{"-ub 256", "--no-warmup"}},
		"without flash": {design: localtest.Tiny(localtest.Llama), flags: []string{"-fa", "off", "-c", "4096"}},
	} {
		t.Run(name, func(t *testing.T) {
			var model config.LocalModel
			if c.design.Layers > 0 {
				model = localtest.ModelOf(t, c.design)
			} else {
				model = localtest.Instruct(t)
			}
			log := filepath.Join(t.TempDir(), "log")
			model.Context, model.Flags = c.context, append(append(model.Flags, c.flags...), localtest.LogFlags(log)...)
			s := start(t, config.Local{Primary: model, KVType: c.kvType})
			acquire(t, s, Primary, User)
			actual, err := localtest.Allocated(t.Context(), log)
			must(t, err)

			estimate := statusOf(s, Primary).Plan.Estimate
			near := func(what string, estimate, actual plan.Bytes, share float64) {
				const rounding = 11_000 // the log has hundredths of a MiB
				if math.Abs(float64(estimate-actual)) > share*float64(actual)+rounding {
					t.Errorf("%s: estimated %d, and the engine took %d", what, estimate, actual)
				}
			}
			near("weights", estimate.Weights, actual.Weights, 0)
			near("KV cache", estimate.KV, actual.KV, 0)
			near("recurrent state", estimate.State, actual.State, 0)
			near("all", estimate.Buffers(), actual.Buffers(), 0.1)
		})
	}
}
