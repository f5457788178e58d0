package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

func (i Info) call(ctx context.Context, method, route string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, i.URL+route, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("X-Lore-Key", i.Key)
	resp, err := i.Transport().RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("reach the server at %s: %w", i.URL, err)
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, fmt.Errorf("the server at %s answered %s", i.URL, resp.Status)
	}
	return resp, nil
}

func (i Info) ask(ctx context.Context, method, route string) (status Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*flushTime)
	defer cancel()
	resp, err := i.call(ctx, method, route)
	if err != nil {
		return status, err
	}
	defer resp.Body.Close()
	err = json.NewDecoder(resp.Body).Decode(&status)
	return status, err
}

// Status asks the server how it is.
func (i Info) Status(ctx context.Context) (Status, error) {
	return i.ask(ctx, http.MethodGet, statusRoute)
}

// Healthy returns why the server's health check fails, if it does.
func (i Info) Healthy(ctx context.Context) error {
	_, err := i.ask(ctx, http.MethodGet, "/healthz")
	return err
}

// Flush is Status, once the server has stored and processed all that it has seen.
func (i Info) Flush(ctx context.Context) (Status, error) {
	return i.ask(ctx, http.MethodPost, flushRoute)
}

// Keep makes a server that would stop for want of use run until it is stopped.
func (i Info) Keep(ctx context.Context) error {
	_, err := i.ask(ctx, http.MethodPost, keepRoute)
	return err
}

// Stop stops the server and waits until it is gone.
func (i Info) Stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, i.Drain+30*time.Second)
	defer cancel()
	resp, err := i.call(ctx, http.MethodPost, stopRoute)
	if err != nil && i.alive() {
		return err
	} else if err == nil {
		resp.Body.Close()
	}
	for i.alive() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("process %d has not stopped: %w", i.PID, ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// Attach keeps the server from stopping for want of use, until ctx ends or the
// server does. wait blocks until then, and reports whether the server crashed.
func (i Info) Attach(ctx context.Context) (wait func() (crashed bool), err error) {
	resp, err := i.call(ctx, http.MethodGet, attachRoute) //nolint:bodyclose // wait closes it
	if err != nil {
		return nil, err
	}
	return func() bool {
		defer resp.Body.Close()
		said, _ := io.ReadAll(resp.Body)
		return ctx.Err() == nil && string(said) != stopping
	}, nil
}
