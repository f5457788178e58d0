package llama

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxBackoff = time.Minute
	// steady is how long an engine must have run for earlier failures to be forgotten.
	steady = time.Minute
	// checkTime is the longest that an idle model goes without a look at the settings.
	checkTime = 10 * time.Second
)

// An instance is a model from its start until its process is gone. The supervisor's
// lock guards it.
type instance struct {
	*spec
	facts   Facts    // as the engine states them
	process *process // set when it is ready
	kill    context.CancelFunc
	timer   *time.Timer

	ready, stopping    bool
	holder             *ticket
	holds              string // the conversation in its slot, if known
	lastUsed, lastUser time.Time
}

func (in *instance) stop() {
	in.stopping = true
	in.kill()
}

// runs reports whether a model would be started just as this one was.
func (sp *spec) runs(other *spec) bool {
	return sp.identity == other.identity && slices.Equal(sp.command, other.command)
}

// load starts a model. One goroutine then owns its life.
func (s *Supervisor) load(l *layout, sp *spec) {
	ctx, kill := context.WithCancel(context.Background())
	in, h := &instance{spec: sp, kill: kill, lastUsed: s.now()}, s.home
	s.instances[sp.Name] = in
	s.running.Go(func() {
		defer kill()
		p, err := startProcess(ctx, l.engine, sp.command, h)
		if err != nil {
			s.ended(in, 0, err)
			return
		}
		props, err := p.await()
		if err != nil {
			kill()
			<-p.exited
			s.ended(in, 0, err)
			return
		}
		began := s.loaded(in, p, props)
		<-p.exited
		s.ended(in, s.now().Sub(began), p.err)
	})
}

func (s *Supervisor) loaded(in *instance, p *process, props gjson.Result) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	in.ready, in.process, in.facts = true, p, in.spec.facts
	if n := props.Get("default_generation_settings.n_ctx").Int(); n > 0 {
		in.facts.Context = int(n)
	}
	if tools := props.Get("chat_template_caps.supports_tools"); tools.Exists() {
		in.facts.Tools = tools.Bool()
	}
	slog.Info("loaded a local model", "model", in.Name, "context", in.facts.Context, "pid", p.cmd.Process.Pid, "took", s.now().Sub(in.lastUsed))
	s.rest(in, Background) // whoever wanted it may have left
	s.notify()
	return s.now()
}

func (s *Supervisor) ended(in *instance, lived time.Duration, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.notify()
	if delete(s.instances, in.Name); in.timer != nil {
		in.timer.Stop()
	}
	if in.stopping {
		slog.Info("unloaded a local model", "model", in.Name)
		delete(s.failures, in.Name)
		return
	}
	err := fmt.Errorf("%w while running the model %s: %w", ErrCrashed, in.Name, cause)
	if !in.ready {
		err = fmt.Errorf("%s could not load the model %s: %w", program, in.Name, cause)
	}
	slog.Warn("a local model failed", "error", err)
	f := &failure{spec: in.spec, err: err, count: 1, at: s.now()}
	if last := s.failures[in.Name]; last != nil && last.runs(in.spec) && lived < steady {
		f.count += last.count
	}
	s.failures[in.Name] = f
	for _, t := range s.tickets {
		if t == in.holder {
			t.cancel(err)
		} else if !in.ready && t.Name == in.Name && t.runs(in.spec) {
			t.err = err
		}
	}
}

// rest notes a use of a model, and starts to watch for its idleness.
func (s *Supervisor) rest(in *instance, usedBy Priority) {
	if in.lastUsed = s.now(); usedBy == User {
		in.lastUser = in.lastUsed
	}
	if in.timer == nil {
		in.timer = time.AfterFunc(0, func() { s.checkIdle(in) })
	}
}

func (s *Supervisor) checkIdle(in *instance) {
	settings, _ := s.settings.For("")
	limit := time.Duration(settings.Local.IdleSeconds) * time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.instances[in.Name] != in {
		return
	}
	left := limit - s.now().Sub(in.lastUsed)
	// Background work that waits for a user's request to end must not keep memory in use.
	wanted := in.holder != nil || slices.ContainsFunc(s.tickets, func(t *ticket) bool { return t.Name == in.Name && t.priority == User })
	switch {
	case limit == 0:
		left = checkTime
	case wanted:
		left = limit
	case left <= 0:
		in.stop()
		return
	}
	in.timer.Reset(min(left, checkTime))
	s.notify() // its grace may have ended
}

// A failure is the last of some in a row.
type failure struct {
	*spec
	err   error
	count int
	at    time.Time
}

// refusal returns an error while a model that keeps failing is left alone. A change
// to its file, its settings or the engine ends that.
func (f *failure) refusal(sp *spec, now time.Time) error {
	if f == nil || f.count < 2 || !f.runs(sp) {
		return nil
	}
	if left := f.at.Add(min(time.Second<<min(f.count-2, 10), maxBackoff)).Sub(now); left > 0 {
		return fmt.Errorf("%w (%d failures in a row; the next try is in %v)", f.err, f.count, max(left.Round(time.Second), time.Second))
	}
	return nil
}
