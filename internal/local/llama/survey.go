package llama

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/catalog"
	"github.com/lore/lore/internal/local/gguf"
	"github.com/lore/lore/internal/local/plan"
)

// remoteContext is assumed of a server whose context the settings do not give.
const remoteContext = 8192

// A spec is how one model would run now.
type spec struct {
	catalog.Model
	facts Facts
	err   error // why it cannot; the rest may then be unset

	placement plan.Placement
	size      plan.Bytes // on disk
	command   []string
	// identity changes with whatever makes a saved cache useless.
	identity string
}

// A layout is all models as the settings and the disk have them now.
type layout struct {
	local   config.Local
	catalog catalog.Catalog
	specs   map[string]*spec
	engine  *Engine // nil unless a model needs it and it works
	machine plan.Machine
}

func (l *layout) find(name string) (*spec, error) {
	m, err := l.catalog.Find(name)
	if err != nil {
		return nil, err
	}
	return l.specs[m.Name], l.specs[m.Name].err
}

// A surveyor makes layouts. It reads an engine or a model again only when its file changes.
type surveyor struct {
	env      config.Env
	settings *config.Loader
	ram      func() plan.Bytes
	engines  memo[*Engine]
	headers  memo[header]
}

type header struct {
	shape plan.Shape
	tools bool
}

func (s *surveyor) engine() (*Engine, string, error) {
	path, err := findEngine(s.env)
	if err != nil {
		return nil, "", err
	}
	stamp, _ := stampOf(path)
	e, err := s.engines.get(path, stamp, inspect)
	return e, stamp, err
}

func (s *surveyor) survey() *layout {
	settings, _ := s.settings.For("")
	l := &layout{local: settings.Local, catalog: catalog.New(s.env, settings.Local), specs: map[string]*spec{}}
	var drafts []draft
	var wants []plan.Want
	for _, m := range l.catalog {
		sp := &spec{Model: m, facts: Facts{Name: m.Name, Label: m.Label()}}
		if l.specs[m.Name] = sp; m.URL != "" {
			sp.facts.Context, sp.facts.Tools, sp.facts.Remote = cmp.Or(m.Context, remoteContext), true, true
			continue
		}
		var d draft
		if d, sp.err = s.draft(l, sp); sp.err == nil {
			drafts, wants = append(drafts, d), append(wants, d.want)
		}
	}
	l.machine = cmp.Or(l.engine, &Engine{}).machine(s.ram(), l.local)
	for i, p := range plan.Fit(l.machine, wants) {
		d := drafts[i]
		if d.placement, d.facts.Context = p, p.Context; p.Err != nil {
			d.err = fmt.Errorf("the model %s %w", d.Name, p.Err)
		}
		d.command = append([]string{l.engine.Path}, d.flags.command(d.files, d.facts.Label, p, len(d.want.Layers))...)
		d.identity = fmt.Sprint(d.identity, l.engine.Version, p.KVType, d.flags.args)
	}
	return l
}

// A draft is a spec that waits for its placement.
type draft struct {
	*spec
	files catalog.Files
	flags userFlags
	want  plan.Want
}

func (s *surveyor) draft(l *layout, sp *spec) (d draft, err error) {
	if d.files, err = sp.Locate(); err != nil {
		return d, err
	}
	d.spec = sp
	sp.identity, sp.size = stampOf(d.files.All()...)
	h, err := s.headers.get(d.files.Shards[0], sp.identity, readHeader)
	if err != nil {
		return d, fmt.Errorf("the model %s: %w", sp.Name, err)
	}
	engine, build, err := s.engine()
	if err != nil {
		return d, err
	}
	l.engine, sp.identity = engine, sp.identity+build
	sp.facts.Tools, sp.facts.Vision = h.tools, d.files.Projector != ""

	d.flags = newUserFlags(engine, sp.Flags)
	d.want = plan.Want{Shape: h.shape, Resident: sp.Name == Primary || sp.Name == Specialist, Long: sp.Name == Primary}
	if d.want.Fixed, err = d.flags.fixed(sp.Context); err != nil {
		return d, fmt.Errorf("the model %s %w", sp.Name, err)
	}
	if l.local.KVType != "auto" {
		d.want.Fixed.KVType = l.local.KVType
	}
	// A projector's working memory is taken to be as much again as its weights.
	_, projector := stampOf(d.files.Projector)
	d.want.Weights += 2 * projector
	for _, flag := range []string{"--model-draft", "--lora"} {
		path, _ := d.flags.get(flag)
		_, size := stampOf(path)
		d.want.Weights += size
	}
	return d, nil
}

func readHeader(path string) (header, error) {
	h, err := gguf.Read(path)
	if err != nil {
		return header{}, err
	}
	shape, err := plan.ShapeOf(h)
	if err != nil {
		return header{}, fmt.Errorf("%s %w", path, err)
	}
	return header{shape, strings.Contains(h.String("tokenizer.chat_template")+h.String("tokenizer.chat_template.tool_use"), "tools")}, nil
}

// stampOf returns a text that changes when one of the files does, and their size.
func stampOf(paths ...string) (stamp string, size plan.Bytes) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
			size += plan.Bytes(info.Size())
		}
	}
	return stamp, size
}

// A memo keeps what was read from each path, for as long as its stamp holds.
type memo[T any] struct {
	mu      sync.Mutex
	entries map[string]stamped[T]
}

type stamped[T any] struct {
	stamp string
	value T
}

func (m *memo[T]) get(path, stamp string, read func(string) (T, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e, ok := m.entries[path]; ok && e.stamp == stamp {
		return e.value, nil
	}
	value, err := read(path)
	if err == nil {
		if m.entries == nil {
			m.entries = map[string]stamped[T]{}
		}
		m.entries[path] = stamped[T]{stamp, value}
	}
	return value, err
}
