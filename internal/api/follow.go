package api

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

const (
	longestPoll = 60 * time.Second
	heartbeat   = 15 * time.Second
	// stall is how long a stream's reader may take over one page before it is dropped.
	stall = 30 * time.Second

	eventStream = "text/event-stream"
)

// A follower reads the log page by page, and waits at its end.
type follower struct {
	*call
	query engine.EventQuery
}

func (c *call) events(in client.EventQuery) (client.EventList, error) {
	f := &follower{c, engine.EventQuery{AfterSeq: in.AfterSeq, RunID: in.RunID, Paging: paging(in.Paging)}}
	if c.r.Method == http.MethodGet && strings.Contains(c.r.Header.Get("Accept"), eventStream) {
		return client.EventList{}, f.stream()
	}
	list, err := f.read()
	if err != nil || len(list.Events) > 0 || list.HasMore || in.WaitMS == 0 {
		return list, err
	}
	return f.poll(time.Duration(min(in.WaitMS, longestPoll.Milliseconds())) * time.Millisecond)
}

// read returns the next page, and moves past it.
func (f *follower) read() (client.EventList, error) {
	page, head, err := f.Engine.Events(f.ctx, f.actor, f.query)
	if n := len(page.Items); page.Next != "" && n > 0 {
		head = page.Items[n-1].Seq
	}
	if f.query.Cursor == "" {
		head = max(head, f.query.AfterSeq)
	}
	f.query.Cursor, f.query.AfterSeq = page.Next, head
	return client.EventList{Events: each(page.Items, eventOf), CoveredSeq: head, More: more(page.Next)}, err
}

// poll returns the next page that has events, or an empty one when the time is up
// or the server stops. It authenticates before each read, so that a revoked key or
// a new policy holds at once.
func (f *follower) poll(patience time.Duration) (list client.EventList, err error) {
	waiting, cancel := context.WithTimeout(f.ctx, patience)
	defer cancel()
	go func() {
		select {
		case <-f.Stopping:
			cancel()
		case <-waiting.Done():
		}
	}()
	for {
		if f.query.Cursor == "" {
			if err := f.Engine.Await(waiting, f.actor, f.query.AfterSeq); err != nil && waiting.Err() == nil {
				return list, err
			}
		}
		if f.actor, err = f.Caller(f.r); err != nil {
			return list, err
		}
		if list, err = f.read(); err != nil || len(list.Events) > 0 || waiting.Err() != nil {
			return list, err
		}
	}
}

// stream sends server-sent events. An error after the first read is its last event.
func (f *follower) stream() error {
	if last := f.r.Header.Get("Last-Event-ID"); last != "" {
		seq, err := strconv.ParseUint(last, 10, 63)
		if err != nil {
			return memory.Refuse(memory.InvalidCursor, "Last-Event-ID must be the seq of an event")
		}
		f.query.Cursor, f.query.AfterSeq = "", int64(seq)
	}
	list, err := f.read()
	if err != nil {
		return err
	}
	header := f.w.Header()
	header.Set("Content-Type", eventStream)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no") // or nginx holds events back
	for f.push(list.Events) == nil && !f.stopping() {
		if list, err = f.poll(heartbeat); err != nil {
			refusal := f.refusal(err)
			_ = f.frame("event: error", client.Error{Code: string(refusal.Code), Message: refusal.Text})
			break
		}
	}
	return errAnswered
}

// push sends events, or a heartbeat if there are none.
func (f *follower) push(events []client.Event) error {
	control := http.NewResponseController(f.w)
	_ = control.SetWriteDeadline(time.Now().Add(stall)) // there is none in process
	for _, event := range events {
		if err := f.frame("id: "+strconv.FormatInt(event.Seq, 10), event); err != nil {
			return err
		}
	}
	if len(events) == 0 {
		if _, err := fmt.Fprint(f.w, ": heartbeat\n\n"); err != nil {
			return err
		}
	}
	return control.Flush()
}

func (f *follower) frame(field string, data any) error {
	encoded, err := json.Marshal(data, lenient)
	if err == nil {
		_, err = fmt.Fprintf(f.w, "%s\ndata: %s\n\n", field, encoded)
	}
	return err
}

func (f *follower) stopping() bool {
	select {
	case <-f.Stopping:
		return true
	default:
		return false
	}
}
