package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"
)

// silence is how long a stream may say nothing before it counts as dropped. The
// server sends a heartbeat every 15 seconds.
const silence = 45 * time.Second

// Watch yields the events after q.AfterSeq, of q.RunID if it is set, and then each
// new one as it is written. When the connection drops it resumes where it was, so
// no event is missed or repeated.
//
// It ends with an error: that of ctx, a refusal such as a revoked key's, or a
// connection's once the retries are used up. Each connection made renews them.
func (c *Client) Watch(ctx context.Context, q EventQuery) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		w := watcher{client: c, query: EventQuery{AfterSeq: q.AfterSeq, RunID: q.RunID}, yield: yield}
		for !w.done {
			err := w.follow(ctx)
			if ctx.Err() != nil {
				err = ctx.Err()
			} else if !w.done && passing(err) {
				err = c.pause(ctx, w.failures, err)
				w.failures++
			}
			if !w.done && err != nil {
				yield(Event{}, err)
				return
			}
		}
	}
}

type watcher struct {
	client   *Client
	query    EventQuery
	yield    func(Event, error) bool
	failures int  // since the last good connection
	done     bool // the caller wants no more
}

// follow reads one connection to its end.
func (w *watcher) follow(ctx context.Context) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	watchdog := time.AfterFunc(silence, hangUp)
	defer watchdog.Stop()

	const stream = "text/event-stream"
	req, err := w.client.prepare(ctx, request{method: http.MethodGet, path: "/v1/events", query: w.query, header: http.Header{"Accept": {stream}}})
	if err != nil {
		return err
	}
	resp, err := w.client.open(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), stream) {
		return errors.New("watch events: the answer is not a stream")
	}
	for lines := bufio.NewReader(resp.Body); !w.done; {
		watchdog.Reset(silence)
		line, err := lines.ReadBytes('\n')
		if watchdog.Stop(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err == nil {
			err = w.take(line)
		}
		if err != nil {
			return fmt.Errorf("watch events: %w", err)
		}
		w.failures = 0
	}
	return nil
}

// take handles one line of the stream. Lore sends each event's data on one.
func (w *watcher) take(line []byte) error {
	data, ok := bytes.CutPrefix(line, []byte("data:"))
	if !ok {
		return nil
	}
	var event Event
	if err := json.Unmarshal(data, &event); err != nil {
		return err
	}
	if event.Seq == 0 { // an error, which the next connection meets with its status
		return nil
	}
	w.query.AfterSeq, w.done = event.Seq, !w.yield(event, nil)
	return nil
}
