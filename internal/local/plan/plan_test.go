package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lore/lore/internal/local/gguf"
	"github.com/lore/lore/internal/local/localtest"
	"github.com/lore/lore/internal/local/plan"
)

const (
	MiB = 1 << 20
	GiB = 1 << 30
)

var (
	upstream = []string{"f16", "q8_0", "q4_0"}
	open     = plan.Config{Checkpoints: -1, PromptCache: -1}
)

func shapeOf(t *testing.T, d localtest.Design, weights plan.Bytes) plan.Shape {
	h, err := gguf.Read(localtest.ModelOf(t, d).File)
	if err != nil {
		t.Fatal(err)
	}
	shape, err := plan.ShapeOf(h)
	if err != nil {
		t.Fatal(err)
	}
	shape.Weights = weights
	return shape
}

func defaults(t *testing.T) []plan.Want {
	return []plan.Want{
		{Shape: shapeOf(t, localtest.LikePrimary, 5600*plan.MB), Resident: true, Long: true, Fixed: open},
		{Shape: shapeOf(t, localtest.LikeSpecialist, plan.GB), Resident: true, Fixed: open},
	}
}

func TestOnlyAHybridsAttentionLayersGrowWithTheContext(t *testing.T) {
	primary := defaults(t)[0]
	for kvType, want := range map[string]plan.Bytes{"f16": 512 * MiB, "q8_0": 272 * MiB, "q4_0": 144 * MiB} {
		if e := primary.Estimate(plan.Config{Context: 16384, KVType: kvType}); e.KV != want || e.State != 50.25*MiB {
			t.Errorf("%s: %+v", kvType, e)
		}
	}
}

func TestLayersThatHoldLessOrNothing(t *testing.T) {
	for name, c := range map[string]struct {
		meta   map[string]any
		tensor string
		want   [2]plan.Layer
	}{
		"latent":       {map[string]any{"attention.key_length_mla": int64(8)}, "attn_output", [2]plan.Layer{{KVHeads: 4, KeySize: 16}, {KVHeads: 4, KeySize: 16}}},
		"shared":       {map[string]any{"attention.shared_kv_layers": int64(1)}, "attn_output", [2]plan.Layer{{KVHeads: 4, KeySize: 16, ValueSize: 16}}},
		"convolution":  {map[string]any{"shortconv.l_cache": int64(3)}, "shortconv.conv", [2]plan.Layer{{State: 512}, {State: 512}}},
		"by the layer": {map[string]any{"attention.head_count_kv": []int64{1, 2}, "attention.sliding_window": int64(9), "attention.sliding_window_pattern": []int64{1, 0}}, "attn_output", [2]plan.Layer{{KVHeads: 1, KeySize: 16, ValueSize: 16, Window: 9}, {KVHeads: 2, KeySize: 16, ValueSize: 16}}},
	} {
		h := &gguf.Header{Tensors: map[string]int64{"blk.0." + c.tensor + ".weight": 1, "blk.1." + c.tensor + ".weight": 1}, Meta: map[string]any{
			"general.architecture": "x", "tokenizer.ggml.tokens": gguf.Length(9), "x.context_length": int64(9),
			"x.block_count": int64(2), "x.embedding_length": int64(64), "x.attention.head_count": int64(4),
		}}
		for key, value := range c.meta {
			h.Meta["x."+key] = value
		}
		if shape, err := plan.ShapeOf(h); err != nil || !slices.Equal(shape.Layers, c.want[:]) {
			t.Errorf("%s: %+v, %v", name, shape.Layers, err)
		}
	}
}

func TestTheDefaultModelsOnSeveralMachines(t *testing.T) {
	wants := defaults(t)
	for name, c := range map[string]struct {
		machine  plan.Machine
		want     string
		together bool
	}{
		"16 GB":         {plan.Machine{RAM: 16 * GiB}, "65536 q8_0 0%, 16384 q8_0 0%", true},
		"a 16 GB Mac":   {plan.Machine{RAM: 16 * GiB, GPU: 10922 * MiB, Unified: true}, "32768 q8_0 100%, 16384 q8_0 100%", true},
		"an 8 GB Mac":   {plan.Machine{RAM: 8 * GiB, GPU: 5461 * MiB, Unified: true}, "32768 q8_0 85%, 16384 q8_0 100%", false},
		"an 8 GB card":  {plan.Machine{RAM: 16 * GiB, GPU: 8 * GiB}, "65536 q8_0 100%, 16384 q8_0 88%", true},
		"a budget of 8": {plan.Machine{RAM: 16 * GiB, Budget: 8300 * plan.MB}, "8192 q8_0 0%, 4096 q8_0 0%", true},
		"TurboQuant":    {plan.Machine{RAM: 16 * GiB, KVTypes: []string{"turbo3", "turbo4"}}, "65536 turbo4 0%, 16384 turbo4 0%", true},
	} {
		c.machine.KVTypes = append(c.machine.KVTypes, upstream...)
		var got []string
		var sum plan.Bytes
		for _, p := range plan.Fit(c.machine, wants) {
			got, sum = append(got, fmt.Sprintf("%d %s %.0f%%", p.Context, p.KVType, 100*p.GPUShare)), sum+p.Estimate.Total()
			if p.Err != nil {
				t.Errorf("%s: %v", name, p.Err)
			}
		}
		if strings.Join(got, ", ") != c.want || sum <= c.machine.Limit() != c.together {
			t.Errorf("%s: %s in %v of %v", name, got, sum, c.machine.Limit())
		}
	}
}

func TestRefusalsConcernOneModelAndGiveTheNumbers(t *testing.T) {
	machine, wants := plan.Machine{RAM: 16 * GiB, KVTypes: upstream}, defaults(t)
	for want, fixed := range map[string]plan.Config{
		"needs 15.3 GB with 262144 tokens of context (weights 5.6 GB, caches 8.6 GB, working memory 1.0 GB), but the budget is 14.0 GB": {Context: 262144, KVType: "f16"},
		"type turbo4 on this engine; it can have f16, q8_0, q4_0":                                                                       {KVType: "turbo4"},
		"type q8_0 on this engine; it can have f16":                                                                                     {KVType: "q8_0", PlainAttention: true},
	} {
		wants[0].Fixed = fixed
		if p := plan.Fit(machine, wants); p[0].Err == nil || !strings.Contains(p[0].Err.Error(), want) || p[1].Err != nil {
			t.Errorf("got %v and %v, want %s", p[0].Err, p[1].Err, want)
		}
	}
}

func TestNoPlacementExceedsTheBudget(t *testing.T) {
	wants := defaults(t)
	wants = append(wants, plan.Want{Shape: shapeOf(t, localtest.Tiny(localtest.Llama), 3*plan.GB), Fixed: open})
	refused := len(wants)
	for budget := plan.GB; budget < 20*plan.GB; budget += 50 * plan.MB {
		now := 0
		for _, p := range plan.Fit(plan.Machine{RAM: 16 * GiB, GPU: 10 * GiB, Unified: true, Budget: budget, KVTypes: upstream}, wants) {
			if p.Err != nil {
				now++
			} else if p.Estimate.Total() > budget || p.Context < 4096 {
				t.Fatalf("with %v: %+v", budget, p)
			}
		}
		if now > refused {
			t.Fatalf("%v refuses more models than less did", budget)
		}
		refused = now
	}
	if refused > 0 {
		t.Errorf("%d never fit", refused)
	}
}

func TestEvictMakesJustEnoughRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		const limit = 20
		need := plan.Bytes(1 + random.IntN(limit))
		loaded := make([]plan.Loaded, random.IntN(5))
		for i := range loaded {
			loaded[i] = plan.Loaded{Name: fmt.Sprint(i), Size: plan.Bytes(1 + random.IntN(6)), Busy: random.IntN(3) == 0, LastUsed: time.Unix(random.Int64N(9), 0)}
		}
		names, ok := plan.Evict(loaded, need, limit)
		busy, kept := need, need
		for _, l := range loaded {
			if l.Busy {
				busy += l.Size
			}
			if !slices.Contains(names, l.Name) {
				kept += l.Size
			}
		}
		wrong := slices.ContainsFunc(loaded, func(l plan.Loaded) bool { return slices.Contains(names, l.Name) && (l.Busy || kept+l.Size <= limit) })
		if ok != (busy <= limit) || ok && kept > limit || wrong {
			t.Fatalf("for %d among %+v: %v, %v", need, loaded, names, ok)
		}
	}
	pair := []plan.Loaded{{Name: "new", Size: 5, LastUsed: time.Unix(2, 0)}, {Name: "old", Size: 5, LastUsed: time.Unix(1, 0)}}
	if names, _ := plan.Evict(pair, 5, 10); !slices.Equal(names, []string{"old"}) {
		t.Errorf("of two that would do: %v", names)
	}
	if names, ok := plan.Evict(pair, 11, 10); len(names) != 2 || !ok {
		t.Errorf("for one past the limit: %v", names)
	}
}
