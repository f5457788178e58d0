package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Machine is what models can run on.
type Machine struct {
	RAM Bytes `json:"ram"`
	// GPU is the memory of its graphics cards. If Unified, it is the share of RAM that
	// the system lets them use.
	GPU     Bytes `json:"gpu"`
	Unified bool  `json:"unified"`
	// Budget is the user's limit for all models together, or 0.
	Budget Bytes `json:"budget"`
	// KVTypes are those that the engine has.
	KVTypes []string `json:"-"`
}

// Allowance is the most that the models may take: the budget, or else seven eighths
// of the RAM and all that graphics cards have of their own.
func (m Machine) Allowance() Bytes {
	own := m.GPU
	if m.Unified {
		own = 0
	}
	// 16 GiB are called 16 GB, and give 14.
	return min(cmp.Or(m.Budget, Bytes(float64(m.RAM)/(1<<30)*7/8*float64(GB))+own), m.RAM+own)
}

// Limit is what loaded models may add up to. Past its share of unified memory a GPU
// fails requests, so only a model that is alone, and partly on the CPU, goes beyond.
func (m Machine) Limit() Bytes {
	if m.Unified && m.GPU > 0 {
		return min(m.Allowance(), m.GPU)
	}
	return m.Allowance()
}

// A Want is a model to place.
type Want struct {
	Shape
	// Resident models stay loaded side by side if they can.
	Resident bool
	// Long asks for a context in which a coding agent can work.
	Long bool
	// Fixed is what the user chose. The planner fills in what is zero or, of
	// Checkpoints and PromptCache, negative.
	Fixed Config
}

// A Placement is how a model runs, or why it cannot.
type Placement struct {
	Config
	Estimate Estimate `json:"memory"`
	// GPUShare is the part of it, from 0 to 1, that the GPU has room for.
	GPUShare float64 `json:"gpu_share"`
	Err      error   `json:"-"`
}

// A tier is a level of comfort. Models step down through the tiers until they fit.
type tier struct {
	long, short int // contexts
	checkpoints int
	spare       bool // room for a second conversation, so that a side request costs no replay
}

var tiers = []tier{
	{65536, 16384, 8, true},
	{32768, 16384, 4, true},
	{32768, 8192, 2, false},
	{16384, 8192, 2, false},
	{8192, 4096, 2, false},
	{4096, 4096, 1, false},
}

// Fit places each model. Residents get the best tier at which they fit together. If
// there is none, each is placed as if alone, as other models are, and they take turns.
func Fit(m Machine, wants []Want) []Placement {
	shared := slices.IndexFunc(tiers, func(t tier) bool {
		var sum Bytes
		for _, w := range wants {
			if w.Resident {
				sum += w.at(t, m).Estimate.Total()
			}
		}
		return sum <= m.Limit()
	})
	placements, gpu := make([]Placement, len(wants)), m.GPU
	for i, w := range wants {
		if w.Resident && shared >= 0 {
			placements[i] = w.at(tiers[shared], m).on(gpu)
			gpu = max(gpu-placements[i].Estimate.Buffers(), 0)
		} else {
			placements[i] = w.alone(m).on(m.GPU)
		}
	}
	return placements
}

func (p Placement) on(gpu Bytes) Placement {
	p.GPUShare = min(float64(gpu)/float64(max(p.Estimate.Buffers(), 1)), 1)
	return p
}

func (w Want) alone(m Machine) (p Placement) {
	for _, limit := range []Bytes{m.Limit(), m.Allowance()} {
		for _, t := range tiers {
			if p = w.at(t, m); p.Err != nil || p.Estimate.Total() <= limit {
				return p
			}
		}
	}
	e := p.Estimate
	p.Err = fmt.Errorf("needs %v with %d tokens of context (weights %v, caches %v, working memory %v), but the budget is %v; take a smaller model, quantisation or context, or raise local.ramBudget",
		e.Total(), p.Context, e.Weights, e.KV+e.State, e.Compute+e.Reserve, m.Allowance())
	return p
}

func (w Want) at(t tier, m Machine) Placement {
	c := w.Fixed
	c.Batch = cmp.Or(c.Batch, 512)
	var err error
	if c.KVType, err = w.kvType(m); err != nil {
		return Placement{Err: err}
	}
	if c.Context == 0 {
		c.Context = w.context(t, c)
	}
	full, sliding, state := w.caches(c)
	if c.Checkpoints < 0 {
		c.Checkpoints = t.checkpoints
	}
	if c.PromptCache < 0 {
		if c.PromptCache = 0; t.spare {
			c.PromptCache = full + Bytes(1+c.Checkpoints)*(sliding+state)
		}
	}
	return Placement{Config: c, Estimate: w.Estimate(c)}
}

func (w Want) context(t tier, c Config) int {
	if !w.Long {
		return min(t.short, w.Context)
	}
	// The longest is only for models whose cache is small beside their weights.
	c.Context = min(t.long, w.Context)
	if full, _, _ := w.caches(c); full > w.Weights/4 {
		return min(c.Context, tiers[1].long)
	}
	return c.Context
}

func (w Want) kvType(m Machine) (string, error) {
	chosen := w.Fixed.KVType
	usable := func(t string) bool {
		return slices.Contains(m.KVTypes, t) && kvTypes[t] > 0 && w.takes(t) && (!Quantised(t) || !w.Fixed.PlainAttention)
	}
	if chosen == "" {
		preferred := []string{"turbo4", "q8_0"}
		if i := slices.IndexFunc(preferred, usable); i >= 0 {
			return preferred[i], nil
		}
		return "f16", nil
	}
	if !usable(chosen) {
		others := slices.DeleteFunc(slices.Clone(m.KVTypes), func(t string) bool { return !usable(t) })
		return "", fmt.Errorf("cannot have a KV cache of type %s on this engine; it can have %s", chosen, strings.Join(others, ", "))
	}
	return chosen, nil
}
