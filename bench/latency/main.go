// Latency measures the time that the lore binary adds to the requests of growing
// conversations, beside a bare buffering reverse proxy in the same run, and how
// quickly and how small it starts. It prints Markdown.
//
//	go run ./bench/latency [flags]
//
// The parts are:
//
//	small  bodies of 50 KB
//	cut    bodies of 1.5 MB, which Lore cuts as it does by default
//	whole  bodies of 1.5 MB, all of which it forwards
//	start  time to a healthy server, and idle memory
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"time"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/standin"
)

type options struct {
	parts, protocols []string
	binary           string
	requests         int
	pause, timeout   time.Duration
}

func main() {
	log.SetFlags(log.Ltime)
	var o options
	rig.ListFlag(&o.parts, "parts", "small", "cut", "whole", "start")
	rig.ListFlag(&o.protocols, "protocols", "anthropic", "chat", "responses")
	flag.StringVar(&o.binary, "lore", "", "the `binary` to measure (default: build it)")
	flag.IntVar(&o.requests, "n", 300, "the requests to time for each row and route")
	flag.DurationVar(&o.pause, "pause", 10*time.Millisecond, "the pause between requests, in the rows that have one")
	flag.DurationVar(&o.timeout, "timeout", 30*time.Minute, "give up after this long")
	bare := flag.String("bare", "", "serve as the bare proxy to this `URL`; the benchmark starts itself so")
	if flag.Parse(); flag.NArg() > 0 || o.requests < 1 {
		flag.Usage()
		os.Exit(2)
	}

	var err error
	if *bare != "" {
		err = serveBare(*bare)
	} else {
		err = run(o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A bench is what every measurement shares.
type bench struct {
	options
	rig       *rig.Rig
	upstream  *upstream
	direct    string // the upstream's URL
	bareProxy *rig.Server
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()

	b := &bench{options: o, upstream: new(upstream)}
	if b.rig, err = rig.New(ctx, o.binary); err != nil {
		return err
	}
	defer b.rig.Close()
	server := httptest.NewServer(b.upstream)
	defer server.Close()
	b.direct = server.URL
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if b.bareProxy, err = rig.Serve(ctx, exec.CommandContext(ctx, self, "-bare", b.direct)); err != nil {
		return err
	}
	defer b.bareProxy.Kill()

	r := newReport(o)
	defer r.write(os.Stdout)
	for _, protocol := range o.protocols {
		for _, l := range loads {
			if !slices.Contains(o.parts, l.part) {
				continue
			}
			for _, pause := range slices.Compact([]time.Duration{0, o.pause}) {
				c := scenario{l, standin.Protocol(protocol), pause}
				log.Printf("%s, %s, pausing %v", protocol, l.name, pause)
				result, err := b.measure(ctx, c)
				if err != nil {
					return fmt.Errorf("%s, %s: %w", protocol, l.name, err)
				}
				r.add(c, result)
			}
		}
	}
	if slices.Contains(o.parts, "start") {
		return b.starts(ctx, &r.starts)
	}
	return nil
}
