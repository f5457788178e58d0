package llama

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lore/lore/internal/local/catalog"
	"github.com/lore/lore/internal/local/plan"
)

// reserved are the flags that a user may not pass, with the reasons.
var reserved = map[string]string{
	"--model": "set file", "--hf-repo": "set repo", "--model-url": "set repo", "--mmproj": "set projector",
	"--cache-type-k": "set local.kvType", "--cache-type-v": "set local.kvType",
	"--host": private, "--port": private, "--api-key": private, "--api-key-file": private, "--api-prefix": private,
	"--parallel": "Lore runs one request at a time on a model", "--slot-save-path": "Lore keeps the saved caches",
	"--sleep-idle-seconds": "set local.idleSeconds",
}

const private = "the engine listens for Lore alone"

// userFlags are a model's extra arguments.
type userFlags struct {
	engine *Engine
	args   []string
}

// newUserFlags also takes "--threads 4" and "--threads=4" as one item.
func newUserFlags(e *Engine, items []string) userFlags {
	u := userFlags{engine: e}
	for _, item := range items {
		item = strings.TrimSpace(item)
		if i := strings.IndexAny(item, " ="); i > 0 && e.has(item[:i]) {
			u.args = append(u.args, item[:i], strings.TrimSpace(item[i+1:]))
		} else {
			u.args = append(u.args, item)
		}
	}
	return u
}

// get returns what follows a flag, under any of its names.
func (u userFlags) get(flag string) (value string, ok bool) {
	for i, arg := range slices.Backward(u.args) {
		if slices.Contains(u.engine.options[flag].names, strings.ReplaceAll(arg, "_", "-")) {
			return append(slices.Clip(u.args), "")[i+1], true
		}
	}
	return "", false
}

// fixed returns the choices that the planner must reckon with.
func (u userFlags) fixed(context int) (plan.Config, error) {
	for flag, reason := range reserved {
		if _, ok := u.get(flag); ok {
			return plan.Config{}, fmt.Errorf("cannot have the flag %s: %s", flag, reason)
		}
	}
	c, cache := plan.Config{Context: context, Checkpoints: -1}, -1
	for flag, field := range map[string]*int{"--ctx-size": &c.Context, "--ubatch-size": &c.Batch, "--ctx-checkpoints": &c.Checkpoints, "--cache-ram": &cache} {
		if text, ok := u.get(flag); ok {
			n, err := strconv.ParseUint(text, 10, 27)
			if err != nil || n == 0 && (flag == "--ctx-size" || flag == "--ubatch-size") {
				return c, fmt.Errorf("cannot have %s %q: give a number that bounds its memory", flag, text)
			}
			*field = int(n)
		}
	}
	flash, _ := u.get("--flash-attn")
	c.PromptCache, c.PlainAttention = plan.Bytes(cache)<<20, slices.Contains([]string{"off", "0", "false", "disabled"}, flash)
	return c, nil
}

// command returns the engine's arguments for a model, apart from its address. Flags
// that the engine lacks, or that the user gave, are left out.
func (u userFlags) command(files catalog.Files, label string, p plan.Placement, layers int) []string {
	e, args := u.engine, []string{"--model", files.Shards[0]}
	if files.Projector != "" {
		args = append(args, "--mmproj", files.Projector)
	}
	set := func(flag string, values ...any) {
		if _, given := u.get(flag); !given && e.has(flag) {
			args = append(args, flag)
			for _, v := range values {
				args = append(args, fmt.Sprint(v))
			}
		}
	}
	set("--alias", strings.ReplaceAll(label, ",", " "))
	set("--ctx-size", p.Context)
	set("--parallel", 1)
	set("--cache-type-k", p.KVType)
	set("--cache-type-v", p.KVType)
	set("--ctx-checkpoints", p.Checkpoints)
	set("--cache-ram", int64(p.PromptCache+1<<20-1)>>20)
	switch {
	case !e.says("--flash-attn", "on|off"): // in old builds it takes no value
		set("--flash-attn")
	case plan.Quantised(p.KVType):
		set("--flash-attn", "on")
	}
	// The engine's own fitting knows what other programs leave of a card's memory,
	// and the size of each layer. It adjusts only what is not set.
	switch {
	case len(e.GPUs) == 0:
		set("--fit", "off")
	case p.GPUShare == 1 && (!e.has("--fit") || e.GPUs[0].integrated()):
		set("--n-gpu-layers", 999)
		set("--fit", "off")
	case !e.has("--fit"):
		set("--n-gpu-layers", int(0.9*p.GPUShare*float64(layers)))
	}
	set("--jinja")
	set("--no-context-shift") // a prompt that is too long must be refused, not cut
	set("--no-webui")
	set("--offline")
	return append(args, u.args...)
}
