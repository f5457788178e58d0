package llama

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/lore/lore/internal/local/plan"
)

// State is where a model stands.
type State string

// The states of a model.
const (
	Missing  State = "missing"  // not downloaded
	Failed   State = "failed"   // it cannot run, or failed when it last did
	Unloaded State = "unloaded" // it will load on the next request
	Loading  State = "loading"
	Loaded   State = "loaded"
	Remote   State = "remote" // another server has it
)

// Status is the local models as they stand. It holds no secrets.
type Status struct {
	// Engine is nil while no model on disk needs one, or if there is none that works.
	Engine  *Engine      `json:"engine"`
	Machine plan.Machine `json:"machine"`
	Limit   plan.Bytes   `json:"limit"` // for all loaded models together
	Used    plan.Bytes   `json:"used"`  // by the planner's estimate
	// PID is the Lore process that runs the engines, or 0 if none does.
	PID    int           `json:"pid"`
	Models []ModelStatus `json:"models"` // the primary, the specialist, then others by name
}

// ModelStatus is one model of a [Status].
type ModelStatus struct {
	Facts
	Source string     `json:"source"`
	State  State      `json:"state"`
	Error  string     `json:"error,omitempty"` // for Missing and Failed
	Size   plan.Bytes `json:"size"`            // on disk

	Plan     plan.Placement `json:"plan,omitzero"`
	PID      int            `json:"pid,omitempty"`
	Requests int            `json:"requests"` // in progress or waiting
	LastUsed time.Time      `json:"last_used,omitzero"`
}

// Status reports on every model, and asks the process that runs them if that is
// another. It loads nothing, so a command may make a supervisor just for this.
func (s *Supervisor) Status() Status {
	s.mu.Lock()
	guest := s.home == nil
	if s.mu.Unlock(); guest {
		if host, ok := s.knock(note{}); ok {
			defer host.Close()
			_ = host.SetDeadline(time.Now().Add(doorTime))
			if answer, _ := host.hear(); answer.Status != nil {
				return *answer.Status
			}
		}
	}
	return s.status()
}

func (s *Supervisor) status() Status {
	l := s.survey()
	status := Status{Engine: l.engine, Machine: l.machine, Limit: l.machine.Limit()}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.home != nil {
		status.PID = os.Getpid()
	}
	for _, in := range s.instances {
		status.Used += in.placement.Estimate.Total()
	}
	for _, m := range l.catalog {
		status.Models = append(status.Models, s.modelStatus(l.specs[m.Name]))
	}
	return status
}

func (s *Supervisor) modelStatus(sp *spec) ModelStatus {
	m := ModelStatus{Facts: sp.facts, Source: sp.Source(), State: Unloaded, Size: sp.size, Plan: sp.placement}
	for _, t := range s.tickets {
		if t.Name == sp.Name {
			m.Requests++
		}
	}
	switch in, f := s.instances[sp.Name], s.failures[sp.Name]; {
	case in != nil && in.ready:
		m.State, m.Facts, m.Plan, m.PID, m.LastUsed = Loaded, in.facts, in.placement, in.process.cmd.Process.Pid, in.lastUsed
	case in != nil:
		m.State = Loading
	case errors.Is(sp.err, ErrMissing):
		m.State, m.Error = Missing, sp.err.Error()
	case sp.err != nil:
		m.State, m.Error = Failed, sp.err.Error()
	case sp.facts.Remote:
		m.State = Remote
	case f != nil && f.runs(sp):
		m.State, m.Error = Failed, f.err.Error()
	}
	return m
}

// Engine finds llama-server and asks what it can do. Without one it returns [ErrNoEngine].
func (s *Supervisor) Engine() (*Engine, error) {
	e, _, err := s.engine()
	return e, err
}

// Machine returns the memory that models may use here. Without an engine, it knows of no GPU.
func (s *Supervisor) Machine() plan.Machine {
	settings, _ := s.settings.For("")
	e, _ := s.Engine()
	return cmp.Or(e, &Engine{}).machine(s.ram(), settings.Local)
}
