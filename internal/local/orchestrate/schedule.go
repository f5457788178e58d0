package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lore/lore/internal/wire"
)

const spaces = " \t\r\n"

// Run runs a plan wave by wave. Steps of one wave run at the same time if their models
// differ. The first step that fails for good stops the others, and no call outlives Run.
//
// The answer is the steps' own, in the plan's order. No model sees it again, so what the
// verifier has passed is what the person gets.
func (o *Orchestrator) Run(ctx context.Context, p Plan) (Result, error) {
	outcomes, progress := make([]Outcome, len(p.steps)), o.counter("step", len(p.steps))
	for _, wave := range p.waves {
		group, ctx := errgroup.WithContext(ctx)
		for _, i := range wave {
			group.Go(func() (err error) {
				if outcomes[i], err = o.step(ctx, p, i, outcomes); err != nil {
					return fmt.Errorf("step %d: %w", i+1, err)
				}
				progress()
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return Result{}, err
		}
	}
	return Result{o.join(outcomes), outcomes}, nil
}

// join cuts the answer off at the request's limit, as a model would. Each step may use
// all of that, since no plan says how long its answers will be.
func (o *Orchestrator) join(outcomes []Outcome) (r Reply) {
	var texts []string
	for _, outcome := range outcomes {
		if left := o.MaxTokens - r.Tokens; o.MaxTokens > 0 && outcome.tokens > left {
			if left > 0 {
				texts = append(texts, strings.TrimRight(head(outcome.text, wire.Estimate(outcome.text)*left/outcome.tokens), spaces))
			}
			r.Tokens, r.Truncated = o.MaxTokens, true
			break
		}
		texts, r.Tokens, r.Truncated = append(texts, outcome.text), r.Tokens+outcome.tokens, r.Truncated || outcome.Truncated
	}
	r.Text = strings.Join(texts, "\n\n")
	return r
}

// step reads only the outcomes of earlier waves.
func (o *Orchestrator) step(ctx context.Context, p Plan, i int, done []Outcome) (Outcome, error) {
	type input struct{ Do, Text string }
	s := p.steps[i]
	var inputs []input
	for _, n := range s.Needs {
		inputs = append(inputs, input{p.steps[n-1].Do, done[n-1].text})
	}
	text := render("step", map[string]any{"Inputs": inputs, "Do": s.Do, "NoCode": !writesCode(s) && slices.ContainsFunc(p.steps, writesCode)})
	call := Call{Model: o.Models.Best(s.Task), Text: text, Place: After}
	needed := slices.ContainsFunc(p.steps, func(other Step) bool { return slices.Contains(other.Needs, i+1) })
	outcome, err := o.attempt(ctx, call, func(r Reply) error {
		switch {
		case r.Objection != "":
			return errors.New(r.Objection)
		case r.Truncated && needed:
			return errors.New("its answer was cut short, and another step needs it whole")
		}
		return nil
	})
	outcome.Task = s.Task
	return outcome, err
}

// attempt makes a call, and repeats it on the primary if it fails, says nothing or does
// not pass a check.
func (o *Orchestrator) attempt(ctx context.Context, c Call, check func(Reply) error) (outcome Outcome, err error) {
	for {
		var reply Reply
		if reply, err = o.ask(ctx, c); err == nil && strings.TrimSpace(reply.Text) == "" {
			err = fmt.Errorf("the model %s said nothing", c.Model)
		} else if err == nil && check != nil {
			err = check(reply)
		}
		hopeless := errors.Is(err, ErrTooLong) && c.Model == o.Primary
		if err == nil || outcome.Retried != "" || hopeless || ctx.Err() != nil {
			outcome.Model, outcome.Truncated, outcome.tokens = c.Model, reply.Truncated, reply.Tokens
			outcome.text = strings.TrimRight(strings.TrimLeft(reply.Text, "\r\n"), spaces) // code keeps its indent
			return outcome, err
		}
		outcome.Retried, c.Model = err.Error(), o.Primary
	}
}

// ask makes a call once the request's other calls of that model are over, so that the
// wait for those does not count against the timeout.
func (o *Orchestrator) ask(ctx context.Context, c Call) (Reply, error) {
	stored, _ := o.lanes.LoadOrStore(c.Model, make(chan struct{}, 1))
	lane, _ := stored.(chan struct{})
	select {
	case lane <- struct{}{}:
		defer func() { <-lane }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return Reply{}, context.Cause(ctx)
	}
	if o.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("the model %s took longer than %v", c.Model, o.Timeout))
		defer cancel()
	}
	reply, err := o.Models.Ask(ctx, c)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reply, err
}

// counter reports that none of n things is done, and returns the function to call after each.
func (o *Orchestrator) counter(thing string, n int) func() {
	var mu sync.Mutex
	done := -1
	count := func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		o.Models.Progress(fmt.Sprintf("%d of %d %ss done", done, n, thing))
	}
	count()
	return count
}
