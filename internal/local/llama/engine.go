package llama

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/plan"
)

const program = "llama-server"

// ErrNoEngine means that llama-server is not on this machine.
var ErrNoEngine = errors.New(program + " is not installed; `lore models setup` offers to install it")

// An Engine is a build of llama-server. What it can do is read from its help, since
// forks and packagers number their builds as they like.
type Engine struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	GPUs    []GPU  `json:"gpus"`

	kvTypes []string
	options map[string]option // by each of their names
}

// A GPU is a device that the engine can offload to.
type GPU struct {
	ID     string     `json:"id"`
	Name   string     `json:"name"`
	Memory plan.Bytes `json:"memory"`
}

// An option is one entry of the help.
type option struct {
	names []string
	help  string
}

// EngineDir is where Lore installs an engine of its own.
func EngineDir(env config.Env) string { return filepath.Join(env.ModelsDir, ".engine") }

// findEngine also looks where Homebrew installs, which a service's PATH lacks.
func findEngine(env config.Env) (string, error) {
	candidates := []string{env.LlamaServer, filepath.Join(env.LlamaServer, program), filepath.Join(env.LlamaServer, "bin", program)}
	if env.LlamaServer == "" {
		candidates = []string{program, "/opt/homebrew/bin/" + program, "/usr/local/bin/" + program, "/home/linuxbrew/.linuxbrew/bin/" + program}
		if env.ModelsDir != "" {
			candidates = append(programsIn(EngineDir(env)), candidates...)
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	if env.LlamaServer != "" {
		return "", fmt.Errorf("LORE_LLAMA_SERVER: %s is not a program", env.LlamaServer)
	}
	return "", ErrNoEngine
}

// programsIn lists where a release or a conda environment has the engine.
func programsIn(dir string) []string {
	return []string{filepath.Join(dir, program), filepath.Join(dir, "bin", program), filepath.Join(dir, "Library", "bin", program)}
}

// inspectTime allows for Metal, which compiles its shaders on first use.
const inspectTime = 2 * time.Minute

func inspect(path string) (*Engine, error) {
	ctx, cancel := context.WithTimeout(context.Background(), inspectTime)
	defer cancel()
	var help, version, devices string
	ask := func(flag string, answer *string) error {
		cmd := exec.CommandContext(ctx, path, flag)
		cmd.Env, cmd.WaitDelay = engineEnv(), time.Second
		out, err := cmd.CombinedOutput()
		*answer = strings.ReplaceAll(string(out), "\r", "")
		return err
	}
	var asking errgroup.Group
	asking.Go(func() error { return ask("--help", &help) })
	asking.Go(func() error { _ = ask("--version", &version); return nil })
	asking.Go(func() error { _ = ask("--list-devices", &devices); return nil }) // old builds lack it
	if err := asking.Wait(); err != nil {
		return nil, fmt.Errorf("%s does not run (%w)%s", path, err, quote(help))
	}
	e := parseEngine(help, version, devices)
	if e.Path = path; !e.has("--ctx-size") || !e.has("--host") {
		return nil, fmt.Errorf("%s is not %s: its help lacks --ctx-size or --host", path, program)
	}
	return e, nil
}

func parseEngine(help, version, devices string) *Engine {
	e := &Engine{Version: "unknown", GPUs: []GPU{}, options: map[string]option{}}
	if m := regexp.MustCompile(`(?m)^version: (.+)$`).FindStringSubmatch(version); m != nil {
		e.Version = m[1]
	}
	// A library for the CPU is listed with no memory.
	for _, m := range regexp.MustCompile(`(?m)^ +(\S+): (.+) \(([1-9]\d*) MiB, \d+ MiB free\)`).FindAllStringSubmatch(devices, -1) {
		size, _ := strconv.Atoi(m[3])
		e.GPUs = append(e.GPUs, GPU{m[1], m[2], plan.Bytes(size) << 20})
	}
	// An entry starts at the margin, with its names, and goes on indented.
	for _, m := range regexp.MustCompile(`(?m)^(-[\w-]+(?:, +-[\w-]+)*)(.*(?:\n +.*)*)`).FindAllStringSubmatch(help, -1) {
		o := option{strings.Fields(strings.ReplaceAll(m[1], ",", " ")), strings.Join(strings.Fields(m[2]), " ")}
		for _, name := range o.names {
			e.options[name] = o
		}
	}
	e.kvTypes = []string{"f16", "q8_0"} // older builds have these, and list none
	if _, list, ok := strings.Cut(e.options["--cache-type-k"].help, "allowed values:"); ok {
		list, _, _ = strings.Cut(list, "(")
		e.kvTypes = strings.Fields(strings.ReplaceAll(list, ",", " "))
	}
	return e
}

func (e *Engine) has(flag string) bool { return e.options[flag].names != nil }

// says reports whether a flag's help holds a text.
func (e *Engine) says(flag, text string) bool { return strings.Contains(e.options[flag].help, text) }

// engineEnv leaves out Lore's secrets, and variables that would set the engine's
// options behind the planner's back.
func engineEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(v), "=")
		return strings.HasPrefix(name, "LLAMA_ARG_") || strings.HasPrefix(name, "LLAMA_LOG_") || strings.HasPrefix(name, "LORE_") ||
			strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_TOKEN")
	})
}

// machine describes this machine as the engine sees it.
func (e *Engine) machine(ram plan.Bytes, local config.Local) plan.Machine {
	m := plan.Machine{RAM: ram, Budget: plan.Bytes(local.RAMBudget * float64(plan.GB)), KVTypes: e.kvTypes}
	for _, gpu := range e.GPUs {
		m.GPU += gpu.Memory
	}
	m.Unified = len(e.GPUs) > 0 && !slices.ContainsFunc(e.GPUs, func(g GPU) bool { return !g.integrated() })
	return m
}

// integrated goes by the name, as the engine's list says no more.
func (g GPU) integrated() bool {
	return strings.HasPrefix(g.Name, "Apple") || strings.Contains(g.Name, " Graphics") || strings.Contains(g.Name, "GB10") ||
		strings.Contains(g.Name, "Orin") || strings.Contains(g.Name, "Adreno")
}
