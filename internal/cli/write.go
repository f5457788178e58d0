package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lore/lore/client"
)

// payloadFlags are the ways to give an event other than as text.
type payloadFlags struct{ entity, predicate, value, payload string }

func (a *app) writeCommand() *cobra.Command {
	var (
		write client.Write
		given payloadFlags
	)
	cmd := &cobra.Command{
		Use: "write [TEXT|-]", Short: "Append a statement or a keyed fact to the log",
		Long: `Appends an event, and prints its seq once it is on disk. Give text, or a keyed
fact, whose values compete under the project's conflict policy, or any payload
that the API takes. "-" stands for standard input.

` + projectNote,
		Example: `  lore write --agent researcher "The rate limit is per account"
  lore write --entity api --predicate port --value 8080
  lore write --payload '{"kind": "message", "role": "user", "content": "Hello"}'`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx := cmd.Context()
			if write.Payload, err = a.payload(args, given, cmd.Flags().Changed); err != nil {
				return err
			}
			c, err := a.connect(ctx)
			if err != nil {
				return err
			}
			caller, err := c.Status(ctx)
			if write.AgentID = caller.AgentID; err != nil {
				return err
			}
			receipt, err := c.Write(ctx, write)
			if err != nil {
				return err
			}
			a.warnIfHeld(write.AgentID, receipt.TrustTier, receipt.Outcome)
			return a.print(receipt, func(w io.Writer) {
				fmt.Fprintf(w, "Wrote t:%s at seq %d in %s", short(receipt.EventID), receipt.Seq, cell(caller.Project))
				if receipt.MemoryID != "" {
					fmt.Fprintf(w, ": k:%s %s", short(receipt.MemoryID), cell(receipt.Outcome))
				}
				fmt.Fprintln(w)
			})
		},
	}
	flags := cmd.Flags()
	a.agentFlag(flags)
	flags.StringVar(&write.RunID, "run", "", "the `ID` of the run that it belongs to")
	flags.StringSliceVar(&write.Scopes, "scope", nil, "a `scope` that a reader needs a rule for; may be repeated")
	flags.StringVar(&given.entity, "entity", "", "what a keyed fact is about")
	flags.StringVar(&given.predicate, "predicate", "", "which of the entity's properties it gives")
	flags.StringVar(&given.value, "value", "", "its value: JSON, or else a string")
	flags.StringVar(&given.payload, "payload", "", "the whole payload, as a `JSON` object")
	flags.StringVar(&write.IdempotencyKey, "idempotency-key", "", "a `key` that makes the write count once, however often it is sent")
	return cmd
}

// payload returns the one payload that the command line gives.
func (a *app) payload(args []string, given payloadFlags, has func(flag string) bool) (any, error) {
	text, keyed, whole := len(args) > 0, has("entity") || has("predicate") || has("value"), has("payload")
	switch {
	case text && (keyed || whole), keyed && whole:
		return nil, usagef("give text, a keyed fact or --payload, and only one of them")
	case keyed && (given.entity == "" || given.predicate == "" || !has("value")):
		return nil, usagef("a keyed fact needs --entity, --predicate and --value")
	case keyed:
		value, err := a.argument(given.value)
		return client.Fact(given.entity, given.predicate, valueOf(value)), err
	case whole:
		payload, err := a.argument(given.payload)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal([]byte(payload), new(json.RawMessage)); err != nil {
			return nil, usagef("--payload is not JSON: %w", err)
		}
		return json.RawMessage(payload), nil
	case !text && !a.interactive():
		args = []string{"-"}
	}
	content, err := a.argument(strings.Join(args, " "))
	if err == nil && strings.TrimSpace(content) == "" {
		err = usagef("there is nothing to write: give text, a keyed fact or --payload")
	}
	return client.Text(content), err
}

// warnIfHeld says when a write is stored, but others will not be told of it yet.
func (a *app) warnIfHeld(agent, tier, outcome string) {
	switch {
	case tier == client.Quarantine:
		a.warnf("%s is in quarantine, so no other agent sees this until `lore review` approves it", agent)
	case outcome == "pending":
		a.warnf("this conflicts with the current value, which stays until `lore conflicts resolve` decides")
	}
}
