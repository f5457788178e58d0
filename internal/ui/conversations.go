package ui

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
)

// A listing is one page of a list.
type listing[T any] struct {
	Items []T
	Pager pager
}

func listed[T any](v *visit, cursor string, page engine.Page[T]) listing[T] {
	return listing[T]{page.Items, v.pager(cursor, page.Next)}
}

func (v *visit) conversations() error {
	page, err := v.Engine.Conversations(v.ctx, v.actor, v.paging("after", 25))
	if err != nil {
		return err
	}
	return v.render("conversations", "Conversations", listed(v, "after", page))
}

type conversationPage struct {
	engine.Timeline
	Thread      engine.Thread
	Steps       []step
	First, Last int64 // the seqs of its events

	// These cover Requests, of which there may have been more.
	Chart   *chart
	Total   store.Total
	Notable []memory.Bill // those that were cut or missed the cache
	Partial bool
}

// A step is one item of a timeline. It has one of the pointers.
type step struct {
	Event       *excerpt
	Request     *memory.Bill
	Observation *memory.Observation
	Thread      *engine.Thread

	// It follows the event at seq, and the steps of a lower rank there.
	seq  int64
	rank int
}

type excerpt struct {
	memory.Event
	Clipped bool
}

// Plain returns what can be shown of it.
func (e *excerpt) Plain() string {
	if e.Clipped {
		return e.PlainStart()
	}
	return e.Event.Plain()
}

// conversation shows a run from its start, after ?after=SEQ, or up to ?before=SEQ, which
// may be "end".
func (v *visit) conversation() error {
	position, backwards := cmp.Or(v.query("before"), v.query("after"), "0"), v.query("before") != ""
	seq, err := strconv.ParseInt(position, 10, 64)
	if position == "end" {
		seq = math.MaxInt64
	} else if err != nil {
		return memory.Refuse(memory.InvalidCursor, "before and after take the number of an event")
	}
	t, err := v.Engine.Timeline(v.ctx, v.actor, v.id(), seq, backwards)
	if err != nil {
		return err
	}
	p := conversationPage{Timeline: t, Partial: len(t.Requests) == engine.MaxRequests}
	if p.Thread.Run = t.Run; len(t.Events) > 0 {
		p.First, p.Last = t.Events[0].Seq, t.Events[len(t.Events)-1].Seq
	}
	if i := slices.IndexFunc(t.Threads, func(thread engine.Thread) bool { return thread.ID == t.Run.ID }); i >= 0 {
		p.Thread = t.Threads[i]
	}
	p.arrange()
	p.account()
	return v.render("conversation", memory.Clip(memory.OneLine(cmp.Or(t.Run.Name, p.Thread.Title, "Conversation")), 80), p)
}

// arrange puts requests, observations and the starts of other threads among the events.
func (p *conversationPage) arrange() {
	place := func(s step) {
		if s.seq > p.Earlier && (s.seq <= p.Last || p.Later == 0) {
			p.Steps = append(p.Steps, s)
		}
	}
	for _, e := range p.Events {
		place(step{Event: &excerpt{e, utf8.RuneCountInString(e.Text) >= store.ExcerptLength}, seq: e.Seq})
	}
	for i, o := range p.Observations {
		place(step{Observation: &p.Observations[i], seq: o.LastSeq, rank: 1})
	}
	for i, thread := range p.Threads {
		if thread.ParentID == p.Run.ID {
			place(step{Thread: &p.Threads[i], seq: thread.FirstSeq, rank: 2})
		}
	}
	for i, b := range p.Requests {
		place(step{Request: &p.Requests[i], seq: b.Seq + 1, rank: -1}) // its reply was logged next
	}
	slices.SortStableFunc(p.Steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.seq, b.seq), cmp.Compare(a.rank, b.rank)) })
}

func (p *conversationPage) account() {
	var turns []memory.Bill
	totals := make([]store.Total, len(p.Requests))
	for i, b := range p.Requests {
		totals[i] = store.Total{Usage: b.Usage, Billed: b.Cost, Direct: b.DirectCost, Saved: b.DirectCost - b.Cost}
		if b.Purpose == memory.ForTurn && b.Prompt() > 0 {
			turns = append(turns, b)
		}
		if b.Cut != "" {
			totals[i].Cuts = 1
		}
		if !b.Priced {
			totals[i].Unpriced = 1
		}
		if b.Cut != "" || b.Miss != "" {
			p.Notable = append(p.Notable, b)
		}
	}
	p.Total = store.Sum(totals)
	if p.Total.Requests = len(p.Requests); len(turns) > 0 {
		p.Chart = sizeChart(turns)
	}
}

type requestPage struct {
	engine.Request
	Resumes *result // the first message that was not condensed
	Found   []result
}

func (v *visit) request() error {
	q, err := v.Engine.Request(v.ctx, v.actor, v.id())
	if err != nil {
		return err
	}
	p := requestPage{Request: q}
	if q.Edits == nil {
		return v.render("request", "Request", p)
	}
	// What can no longer be fetched was erased, and is left out.
	if run, err := v.Engine.Session(v.ctx, v.actor, q.RunID); err == nil && q.Edits.Resumes != "" {
		if found, err := v.Engine.Fetch(v.ctx, v.actor, run.RootID, memory.EventPrefix+q.Edits.Resumes); err == nil {
			p.Resumes = &result{Result: found}
		}
	}
	for _, id := range q.Edits.Found {
		if found, err := v.Engine.Fetch(v.ctx, v.actor, "", id); err == nil {
			p.Found = append(p.Found, result{Result: found})
		}
	}
	return v.render("request", "Request", p)
}

type eventPage struct {
	memory.Event
	Shown   string
	Clipped bool
	Learned []memory.Fact
}

func (v *visit) event() error {
	const mostShown = 200 << 10
	e, err := v.Engine.Event(v.ctx, v.actor, v.id())
	if err != nil {
		return err
	}
	text := e.Plain()
	p := eventPage{Event: e, Shown: memory.Clip(text, mostShown), Clipped: len(text) > mostShown}
	if p.Learned, err = v.Engine.Learned(v.ctx, v.actor, e); err != nil {
		return err
	}
	return v.render("event", speaker(e), p)
}

func (v *visit) eventText() error {
	e, err := v.Engine.Event(v.ctx, v.actor, v.id())
	if err == nil {
		v.send(http.StatusOK, "text/plain; charset=utf-8", []byte(e.Text))
	}
	return err
}

func (v *visit) observation() error {
	o, err := v.Engine.Observation(v.ctx, v.actor, v.id())
	if err != nil {
		return err
	}
	return v.render("observation", "Observation", o)
}
