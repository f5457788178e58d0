package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lore/lore/bench/internal/rig"
)

var subjects = []string{"a mutex", "a hash table", "TCP", "a compiler", "a B-tree", "virtual memory", "a garbage collector"}

func measureOverhead(ctx context.Context, l *rig.Lore) error {
	const turns = 4
	if err := l.Ask(ctx, nil, "remember", "Explanations are for programmers."); err != nil {
		return err
	} else if err := load(ctx, l); err != nil {
		return err
	}
	var messages []message
	var own, added []time.Duration
	var shares []float64
	for i := range *answers {
		if i%turns == 0 {
			messages = nil
		}
		messages = append(messages, message{"user", fmt.Sprintf("Explain why %s works as it does.", subjects[i%len(subjects)])})
		r, err := ask(ctx, l, fmt.Sprint("chat", i/turns), messages, *length)
		if err != nil {
			return err
		}
		messages = append(messages, message{"assistant", r.text})
		engine := time.Duration((r.end.Get("timings.prompt_ms").Float() + r.end.Get("timings.predicted_ms").Float()) * float64(time.Millisecond))
		own, added, shares = append(own, engine), append(added, r.last-engine), append(shares, 100*float64(r.last-engine)/float64(engine))
	}
	table := rig.Table{
		Title: "Overhead",
		Method: fmt.Sprintf("%d streamed answers of %d tokens, in chats of %d turns with knowledge and passages. The engine's time is what it reports for the "+
			"prompt and the answer. All else that the client waits for counts as added, the engine's own HTTP and template included.", *answers, *length, turns),
		Columns: []string{"", "Engine", "Added", "Added, %"},
	}
	for _, p := range []int{50, 95} {
		table.Add(fmt.Sprint("p", p), rig.Percentile(own, p), rig.Percentile(added, p), rig.Percentile(shares, p))
	}
	fmt.Print(table.String())
	return nil
}
