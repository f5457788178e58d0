package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lore/lore/client"
)

// An agent is a client with a key of its own.
type agent struct {
	*client.Client
	name string
}

type team struct {
	out io.Writer
	url string
	// suffix keeps the team's names apart from those that a server has already.
	suffix string

	admin                                 *client.Client
	researcher, coder, reviewer, newcomer agent

	run  string
	undo []func(context.Context) error
}

func (t *team) heading(text string) { fmt.Fprintf(t.out, "\n%s\n", text) }

func (t *team) say(format string, args ...any) {
	fmt.Fprintf(t.out, "  %s\n", strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n  "))
}

// gather is the admin's part: a key for each agent, and one rule of conflict.
func (t *team) gather(ctx context.Context) error {
	for _, member := range []struct {
		*agent
		role    string
		trusted bool
	}{{&t.researcher, "researcher", true}, {&t.coder, "coder", true}, {&t.reviewer, "reviewer", true}, {&t.newcomer, "newcomer", false}} {
		key, err := t.admin.CreateKey(ctx, client.NewKey{AgentID: member.role + t.suffix, Trusted: member.trusted})
		if err != nil {
			return fmt.Errorf("create a key: %w", err)
		}
		*member.agent = agent{client.New(t.url, client.WithKey(key.Key)), key.AgentID}
		t.undo = append(t.undo, func(ctx context.Context) error { return failure(t.admin.RevokeKey(ctx, key.ID)) })
	}

	manual := client.ConflictRule{Entity: "webhooks" + t.suffix, Policy: "manual"}
	if err := t.changeRules(ctx, func(rules []client.ConflictRule) []client.ConflictRule { return slices.Insert(rules, 0, manual) }); err != nil {
		return err
	}
	t.undo = append(t.undo, func(ctx context.Context) error {
		return t.changeRules(ctx, func(rules []client.ConflictRule) []client.ConflictRule {
			return slices.DeleteFunc(rules, func(r client.ConflictRule) bool { return r.Entity == manual.Entity })
		})
	})

	run, err := t.researcher.CreateRun(ctx, "fix duplicate webhooks")
	if err != nil {
		return err
	}
	t.run, t.undo = run.RunID, append(t.undo, t.forget)
	fmt.Fprintf(t.out, "Four agents share the Lore at %s. Each has its own key; the newcomer's is not trusted.\n", t.url)
	return nil
}

func (t *team) changeRules(ctx context.Context, change func([]client.ConflictRule) []client.ConflictRule) error {
	policy, err := t.admin.Policy(ctx)
	if err != nil {
		return err
	}
	policy.Conflict.Rules = change(policy.Conflict.Rules)
	return failure(t.admin.SetPolicy(ctx, policy))
}

// forget erases the facts that the team's run gave.
func (t *team) forget(ctx context.Context) error {
	memories, err := client.Collect(t.admin.AllMemories(ctx, client.MemoryQuery{RunID: t.run}), 0)
	for _, m := range memories {
		err = errors.Join(err, t.admin.DeleteMemory(ctx, m.ID))
	}
	return err
}

// leave takes back what the team did, however far the story came.
func (t *team) leave(ctx context.Context) (err error) {
	for _, undo := range slices.Backward(t.undo) {
		err = errors.Join(err, undo(ctx))
	}
	return err
}

func failure[T any](_ T, err error) error { return err }
