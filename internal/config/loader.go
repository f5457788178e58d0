package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
)

// maxProjects bounds the cache, whose keys come from requests. A project that
// drops out of it loses only the last good values of a file that is now broken.
const maxProjects = 512

// A Loader gives the settings in force, and follows changes to their files. It
// is safe for concurrent use.
type Loader struct {
	env      Env
	user     *file
	projects *lru.Cache[string, *project] // by the path of the file; "" for no project
}

type project struct {
	file   *file
	merged atomic.Pointer[merged]
}

// merged is the result of one version of each file.
type merged struct {
	user, project *snapshot
	settings      *Settings
	problems      []Problem // the user's first
}

// NewLoader returns a Loader for env. It reads nothing yet.
func NewLoader(env Env) *Loader {
	projects, _ := lru.New[string, *project](maxProjects) // fails only for a size below 1
	return &Loader{env: env, user: newFile(env.ConfigFile, false), projects: projects}
}

// For returns the settings for the project in a folder, or the user's alone for
// "", and what is wrong in the files behind them. While those files are
// unchanged it costs a stat of each and returns the same values, which the
// caller must not modify.
func (l *Loader) For(projectDir string) (*Settings, []Problem) {
	path := ""
	if projectDir != "" {
		path = filepath.Join(projectDir, ProjectFile)
	}
	p, ok := l.projects.Get(path)
	if !ok {
		p = &project{file: newFile(path, true)}
		if earlier, ok, _ := l.projects.PeekOrAdd(path, p); ok {
			p = earlier
		}
	}
	m := l.refresh(p)
	return m.settings, m.problems
}

// Problems returns what is wrong now in the user's file and in those of the
// projects seen lately, ordered by file and line.
func (l *Loader) Problems() []Problem {
	problems := slices.Clone(l.user.load().problems)
	for _, p := range l.projects.Values() {
		m := l.refresh(p)
		problems = append(problems, m.problems[len(m.user.problems):]...)
	}
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return problems
}

func (l *Loader) refresh(p *project) *merged {
	user, own := l.user.load(), p.file.load()
	if m := p.merged.Load(); m != nil && m.user == user && m.project == own {
		return m
	}
	s := settingsKey().build(user.values, own.values).Addr().Interface().(*Settings)
	s.Upstreams.Anthropic = cmp.Or(l.env.UpstreamAnthropic, s.Upstreams.Anthropic)
	s.Upstreams.OpenAI = cmp.Or(l.env.UpstreamOpenAI, s.Upstreams.OpenAI)
	s.WorkerModel = cmp.Or(l.env.WorkerModel, s.WorkerModel)
	if l.env.DailyBudget != nil {
		s.Limits.DailyBudget = *l.env.DailyBudget
	}

	problems := slices.Concat(user.problems, own.problems, raised(p.file.path, user, own))
	m := &merged{user: user, project: own, settings: s, problems: slices.Clip(problems)}
	p.merged.Store(m)
	return m
}

// raised warns of each value that a project's file tries to raise.
func raised(path string, user, own *snapshot) (problems []Problem) {
	allowed := settingsKey().build(user.values)
	settingsKey().eachLeaf(func(k *key) {
		limit := allowed.FieldByIndex(k.index)
		if v, ok := own.values[k]; ok && k.raises(limit, v) {
			message := fmt.Sprintf("a project may only lower %s: it stays %v", k.name, limit)
			problems = append(problems, Problem{File: path, Line: own.lines[k], Message: message, Warning: true})
		}
	})
	return problems
}
