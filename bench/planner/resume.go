package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/llama"
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func measureResuming(ctx context.Context, env config.Env, subjects []subject) error {
	table := rig.Table{
		Title:   "Resuming",
		Method:  "The time to the first token of a conversation's next turn, on an engine that has just loaded its model. Resuming includes restoring the cache.",
		Columns: []string{"Model", "Tokens", "Reused", "Replayed", "Resumed", "Times sooner", "Saving took"},
	}
	for _, s := range subjects {
		if s.hollow {
			continue
		}
		var next []message
		var replayed, resumed, saving time.Duration
		var reply gjson.Result
		err := with(ctx, env, s, nil, func(_ *llama.Supervisor, lease *llama.Lease) (err error) {
			if next, err = conversation(lease); err != nil {
				return err
			}
			// The turn before, as a user would have had it.
			if _, err := post(lease, "/v1/chat/completions", request(next[:len(next)-2])); err != nil {
				return err
			}
			began := time.Now()
			_, err = lease.Save(ctx, s.name, request(next[:len(next)-1]))
			saving = time.Since(began)
			return err
		})
		for _, took := range []*time.Duration{&replayed, &resumed} {
			if err != nil {
				return err
			}
			err = with(ctx, env, s, nil, func(_ *llama.Supervisor, lease *llama.Lease) (err error) {
				began := time.Now()
				if took == &resumed {
					lease.Restore(ctx, s.name)
				}
				reply, err = post(lease, "/v1/chat/completions", request(next))
				*took = time.Since(began)
				return err
			})
		}
		if err != nil {
			return err
		}
		table.Add(s.name, int(reply.Get("usage.prompt_tokens").Int()), int(reply.Get("timings.cache_n").Int()), replayed, resumed,
			fmt.Sprintf("%.0f", float64(replayed)/float64(resumed)), saving)
	}
	fmt.Print(table.String())
	return nil
}

// conversation returns turns that reach the wanted length and end with the user's.
func conversation(lease *llama.Lease) (turns []message, err error) {
	for length := 0; length < *tokens; {
		n := len(turns) / 2
		turns = append(turns,
			message{"user", fmt.Sprintf("Which port does service %d use, and who is on call for it?", n)},
			message{"assistant", fmt.Sprintf("Service %d listens on port %d. Team %d is on call for it this week.", n, 8000+n*7, n%5)})
		prompt, err := post(lease, "/apply-template", request(turns))
		if err != nil {
			return nil, err
		}
		text, _ := json.Marshal(map[string]string{"content": prompt.Get("prompt").Str})
		counted, err := post(lease, "/tokenize", text)
		if err != nil {
			return nil, err
		}
		length = int(counted.Get("tokens.#").Int())
	}
	return append(turns, message{"user", "And service 3?"}), nil
}

func request(turns []message) []byte {
	body, _ := json.Marshal(map[string]any{"messages": turns, "max_tokens": 1, "temperature": 0})
	return body
}

func post(lease *llama.Lease, path string, body []byte) (gjson.Result, error) {
	resp, err := lease.Client().Post("http://localhost"+path, "application/json", bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, body)
	}
	return gjson.ParseBytes(body), err
}
