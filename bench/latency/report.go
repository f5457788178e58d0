package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/lore/lore/bench/internal/rig"
)

type report struct{ later, first, starts rig.Table }

func newReport(o options) *report {
	return &report{
		later: rig.Table{
			Title: "Added latency",
			Method: fmt.Sprintf("At least %d streamed requests for each route, to the last byte. Each adds a tool round, and has knowledge and `recall` spliced in. "+
				"The routes take turns of %d requests. A proxy adds its median, or its p99, less that of going direct. "+
				"\"Cut\" has default settings; \"whole\" has `distillation.cutAbove` 0 and a window that holds it all.", o.requests, block),
			Columns: []string{"Protocol", "Load", "Pause", "Sent", "Forwarded", "Direct", "Bare proxy adds", "Lore adds", "Lore / bare", "p99: bare adds", "p99: Lore adds"},
		},
		first: rig.Table{
			Title:   "A run's first request",
			Method:  "Medians, for a history that Lore has not seen before.",
			Columns: []string{"Protocol", "Load", "Runs", "Direct", "Bare proxy adds", "Lore adds"},
		},
		starts: rig.Table{
			Title:   "Starting",
			Method:  fmt.Sprintf("From exec to a healthy `/health`, over %d starts; resident memory %v later.", startCount, idleTime),
			Columns: []string{"Database", "Median", "Slowest", "Idle memory"},
		},
	}
}

func (r *report) add(c scenario, m result) {
	bare, lore := m.later.added(viaBare, 50), m.later.added(viaLore, 50)
	r.later.Add(c.protocol, c.name, c.pause.String(), rig.Size(median(m.sent)), rig.Size(median(m.forwarded)), median(m.later[direct]),
		bare, lore, float64(lore)/float64(bare), m.later.added(viaBare, 99), m.later.added(viaLore, 99))
	if c.pause == 0 { // a pause makes no difference to a first request
		r.first.Add(c.protocol, c.name, len(m.first[direct]), median(m.first[direct]), m.first.added(viaBare, 50), m.first.added(viaLore, 50))
	}
}

func (r *report) write(w io.Writer) { fmt.Fprintf(w, "%s%s%s", &r.later, &r.first, &r.starts) }

// added returns how much longer than going direct a route takes, at a percentile.
func (t timings) added(route, p int) time.Duration {
	return rig.Percentile(t[route], p) - rig.Percentile(t[direct], p)
}

func median[T cmp.Ordered](values []T) T { return rig.Percentile(values, 50) }
