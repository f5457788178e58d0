package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/local"
)

func measureResuming(ctx context.Context, l *rig.Lore) error {
	messages, err := converse(ctx, l)
	if err != nil {
		return err
	}
	began := time.Now()
	saved, err := save(ctx, l, messages)
	if err != nil {
		return err
	}
	table := rig.Table{
		Title: "Resuming",
		Method: fmt.Sprintf("The time to the first token of a conversation's next turn, after a restart of Lore and the engine. Saving its %s tokens took %.2f s. "+
			"The replay is the same request in a session that has no saved cache.", rig.Count(saved.Tokens), time.Since(began).Seconds()),
		Columns: []string{"Session", "Model", "Tokens", "Reused", "First token", "Times sooner"},
	}
	messages = append(messages, message{"user", "And service 3?"})
	var replayed time.Duration
	for _, c := range []struct{ session, model string }{{"replayed", "loaded"}, {"resumed", "loaded"}, {"resumed", "not loaded"}} {
		if err = l.Start(ctx); err == nil && c.model == "loaded" {
			err = load(ctx, l)
		}
		if err != nil {
			return err
		}
		r, err := ask(ctx, l, c.session, messages, 1)
		if err != nil {
			return err
		} else if replayed == 0 {
			replayed = r.first
		}
		usage := r.end.Get("usage")
		table.Add(c.session, c.model, int(usage.Get("prompt_tokens").Int()), int(usage.Get("prompt_tokens_details.cached_tokens").Int()), r.first,
			fmt.Sprintf("%.0f", float64(replayed)/float64(r.first)))
	}
	fmt.Print(table.String())
	return nil
}

// converse returns a conversation of the wanted length, which the model has just answered.
func converse(ctx context.Context, l *rig.Lore) (messages []message, err error) {
	const perTurn = 160 // tokens, at most, even if each byte is one
	for length, n := 0, 0; length < *tokens; {
		for range max(1, (*tokens-length)/perTurn) {
			n++
			messages = append(messages,
				message{"user", fmt.Sprintf("Which port does service %d use, and who is on call for it?", n)},
				message{"assistant", fmt.Sprintf("Service %d listens on port %d. Team %d is on call for it this week.", n, 8000+n*7, n%5)})
		}
		messages = append(messages, message{"user", "Go on."})
		r, err := ask(ctx, l, "resumed", messages, 4)
		if err != nil {
			return nil, err
		}
		messages, length = append(messages, message{"assistant", r.text}), int(r.end.Get("usage.prompt_tokens").Int())
	}
	return messages, nil
}

func save(ctx context.Context, l *rig.Lore, messages []message) (saved local.Saved, err error) {
	resp, err := post(ctx, l, local.SaveRoute, "resumed", messages, 1)
	if err != nil {
		return saved, err
	}
	defer resp.Body.Close()
	if err = json.NewDecoder(resp.Body).Decode(&saved); err == nil && saved.Tokens == 0 {
		err = errors.New("nothing was saved: " + saved.Reason)
	}
	return saved, errors.Join(err, l.Ask(ctx, nil, "recall", "service")) // which waits until the turns are stored
}
