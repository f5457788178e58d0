// Command team shows four agents working from one memory. It needs no model.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/server"
)

func main() {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, os.Getenv("LORE_BASE_URL"), os.Getenv("LORE_API_KEY"))
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "team:", err)
		os.Exit(1)
	}
}

// run tells the story on the Lore at url, or on one of its own if that is empty.
func run(ctx context.Context, out io.Writer, url, adminKey string) (err error) {
	t := &team{out: out}
	switch {
	case url == "":
		var stop func() error
		if url, adminKey, stop, err = startLore(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stop()) }()
	case adminKey == "":
		return errors.New("LORE_BASE_URL is set, so LORE_API_KEY must hold an admin key; `lore keys create --project demo` makes one")
	default:
		t.suffix = "-" + strings.ToLower(rand.Text()[:6])
	}
	t.url, t.admin = url, client.New(url, client.WithKey(adminKey))
	defer func() { err = errors.Join(err, t.leave(context.WithoutCancel(ctx))) }()
	for _, scene := range []func(context.Context) error{t.gather, t.readYourWrites, t.claim, t.disagree, t.intrude, t.meter} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

// startLore does what `lore start` does, on a temporary database.
func startLore(ctx context.Context) (url, key string, stop func() error, err error) {
	dir, err := os.MkdirTemp("", "lore-team-")
	if err != nil {
		return "", "", nil, err
	}
	env := config.Env{ListenHost: config.DefaultHost, DBPath: filepath.Join(dir, "lore.db")}
	s, err := server.Listen(ctx, server.Options{Env: env, Version: "example"})
	if err != nil {
		return "", "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	serving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() { served <- s.Serve(serving) }()
	return s.Info.URL, s.Info.Key, func() error {
		cancel()
		return errors.Join(<-served, os.RemoveAll(dir))
	}, nil
}
