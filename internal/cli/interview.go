package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lore/lore/client"
)

var errQuit = errors.New("the person has had enough")

// interview asks about each quarantined write and then each conflict, including
// those that an approval has just opened. Each answer takes effect at once.
func (a *app) interview(ctx context.Context, c *client.Client, writer string, writes []client.Memory) (err error) {
	defer func() {
		if errors.Is(err, errQuit) {
			err = nil
		}
	}()
	for _, m := range writes {
		if err := a.reviewWrite(ctx, c, m); err != nil {
			return err
		}
	}
	q, err := waiting(ctx, c, writer)
	for i := 0; err == nil && i < len(q.Conflicts); i++ {
		err = a.reviewConflict(ctx, c, q.Conflicts[i])
	}
	return err
}

func (a *app) reviewWrite(ctx context.Context, c *client.Client, m client.Memory) error {
	writeMemory(a.stdout, m)
	choice, err := a.choose(approve.verb, reject.verb)
	v, decided := map[string]verdict{approve.verb: approve, reject.verb: reject}[choice]
	if !decided {
		return err
	}
	// An agent may reword its write, and what is approved must be what was shown.
	if now, err := c.Memory(ctx, m.ID); err != nil {
		return err
	} else if now.Version != m.Version {
		fmt.Fprintln(a.stdout, "It has changed since it was shown:")
		return a.reviewWrite(ctx, c, now)
	}
	if m, err = c.UpdateMemory(ctx, m.ID, client.MemoryChange{ReviewStatus: v.status, IfVersion: m.Version}); err == nil {
		fmt.Fprintf(a.stdout, "%s\n\n", v.describe(m))
	}
	return err
}

func (a *app) reviewConflict(ctx context.Context, c *client.Client, conflict client.Conflict) error {
	fmt.Fprintf(a.stdout, "Conflict over %s\nThe incumbent, by %s:\n%s\nThe challenger, by %s:\n%s\n", cell(conflict.Entity+" "+conflict.Predicate),
		cell(conflict.Incumbent.AgentID), indented(conflict.Incumbent.Content), cell(conflict.Challenger.AgentID), indented(conflict.Challenger.Content))
	choice, err := a.choose(incumbent, challenger, "value")
	if choice == "" {
		return err
	}
	resolution := client.Resolution{Winner: choice}
	if choice == "value" {
		value, err := a.ask("The value:")
		if value == "" {
			return err
		}
		resolution = client.Resolution{Value: valueOf(value)}
	}
	if conflict, err = c.Resolve(ctx, conflict.ID, resolution); err == nil {
		fmt.Fprintf(a.stdout, "%s\n\n", describeResolved(conflict))
	}
	return err
}

// choose asks until it gets the start of a choice. It returns "" to skip, with
// errQuit to stop.
func (a *app) choose(choices ...string) (string, error) {
	var question string
	for _, choice := range choices {
		question += "[" + choice[:1] + "]" + choice[1:] + ", "
	}
	for {
		answer, err := a.ask(question + "[s]kip or [q]uit?")
		meant := func(choice string) bool { return strings.HasPrefix(choice, strings.ToLower(answer)) }
		switch i := slices.IndexFunc(choices, meant); {
		case err == nil && meant("skip"):
			return "", nil
		case err != nil || meant("quit"):
			return "", errQuit
		case i >= 0:
			return choices[i], nil
		}
	}
}
