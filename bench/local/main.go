// Command local measures the lore binary in front of the real llama-server, and prints
// Markdown tables: what Lore adds to the engine's own time for an answer, and the time
// to the first token of a resumed conversation beside that of its replay.
//
//	go run ./bench/local [flags] MODEL.gguf
//
// In place of a file, llama, qwen35 or falcon-h1 is a tiny made-up model of that
// architecture. It finds the engine as Lore does; LORE_LLAMA_SERVER names another.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/localtest"
	"github.com/lore/lore/internal/wire"
)

var (
	binary  = flag.String("lore", "", "the binary to measure (default: build this checkout's)")
	threads = flag.Int("threads", 1, "the engine's threads")
	answers = flag.Int("answers", 20, "how many answers are timed; 0 leaves that table out")
	length  = flag.Int("length", 100, "the tokens of each answer")
	tokens  = flag.Int("tokens", 4000, "the least length of the resumed conversation; 0 leaves that table out")
)

func main() {
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: local [flags] MODEL.gguf")
	}
	if err := run(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(model string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r, err := rig.New(ctx, *binary)
	if err != nil {
		return err
	}
	defer r.Close()
	for _, table := range []struct {
		size    int
		measure func(context.Context, *rig.Lore) error
	}{{*answers, measureOverhead}, {*tokens, measureResuming}} {
		if table.size == 0 {
			continue
		}
		l, err := install(r, model)
		if err != nil {
			return err
		}
		if err = l.Start(ctx); err == nil {
			err = table.measure(ctx, l)
		}
		if l.Kill(); err != nil {
			return err
		}
	}
	return nil
}

// install returns a Lore whose primary is the model, and which has no other.
func install(r *rig.Rig, model string) (*rig.Lore, error) {
	env, err := config.FromEnv(os.Getenv)
	if err != nil {
		return nil, err
	}
	engine, err := llama.New(env).Engine()
	if err != nil {
		return nil, err
	}
	l, err := r.Install("")
	if err != nil {
		return nil, err
	}
	l.Env = []string{"LORE_LLAMA_SERVER=" + engine.Path}
	if filepath.Ext(model) == "" {
		design := localtest.Tiny(model)
		if model = filepath.Join(l.Project, "tiny.gguf"); design.Write(model) != nil {
			return nil, fmt.Errorf("%s is no GGUF file and no architecture", design.Architecture)
		}
	}
	model, err = filepath.Abs(model)
	settings := fmt.Sprintf(`{"local": {"primary": {"file": %s, "flags": ["--threads", %q]}}}`, wire.Quote(model), strconv.Itoa(*threads))
	return l, errors.Join(err, l.Configure(settings))
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A reply is what a stream held, and when.
type reply struct {
	text        string
	first, last time.Duration // from the request's start to its first text, and to its end
	end         gjson.Result  // its last chunk
}

func body(messages []message, length int) io.Reader {
	data, _ := json.Marshal(map[string]any{"model": "lore", "messages": messages, "stream": true, "max_tokens": length, "ignore_eos": true, "temperature": 0})
	return bytes.NewReader(data)
}

func post(ctx context.Context, l *rig.Lore, path, session string, messages []message, length int) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, l.URL+path, body(messages, length))
	if err != nil {
		return nil, err
	}
	req.Header.Set("X-Lore-Project", l.Project)
	req.Header.Set("X-Lore-Session-ID", session)
	resp, err := http.DefaultClient.Do(req)
	if err == nil && resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		text, _ := io.ReadAll(resp.Body)
		return nil, fmt.Errorf("%s: %s", resp.Status, text)
	}
	return resp, err
}

func ask(ctx context.Context, l *rig.Lore, session string, messages []message, length int) (reply, error) {
	return timed(func() (*http.Response, error) { return post(ctx, l, "/v1/chat/completions", session, messages, length) })
}

func timed(send func() (*http.Response, error)) (r reply, err error) {
	began := time.Now()
	resp, err := send()
	if err != nil {
		return r, err
	}
	defer resp.Body.Close()
	for events := wire.NewEventReader(resp.Body); ; {
		event, err := events.Next()
		if err != nil {
			return r, fmt.Errorf("the stream ended after %s: %w", r.end.Raw, err)
		} else if event.Data == "[DONE]" {
			r.last = time.Since(began)
			return r, nil
		}
		r.end = gjson.Parse(event.Data)
		if r.text += r.end.Get("choices.0.delta.content").Str; r.text != "" && r.first == 0 {
			r.first = time.Since(began)
		}
	}
}

// load has the engine load its model.
func load(ctx context.Context, l *rig.Lore) error {
	_, err := ask(ctx, l, fmt.Sprint(time.Now().UnixNano()), []message{{"system", "Warm up."}, {"user", "Go."}}, 1)
	return err
}
