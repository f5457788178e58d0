package coordination

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/lore/lore/client"
)

// A call is one operation on a register.
type call struct {
	verb      string // get, set or delete
	value     string
	ifVersion *int64
}

// A cell is what a register holds. It is zero while that is absent.
type cell struct {
	version int64
	value   string
}

// A result has the cell that was read, written, or met by a failed comparison.
type result struct {
	cell
	conflict, missing bool
}

type register struct {
	cell
	highest int64 // a version never repeats
}

var stateModel = porcupine.Model{
	Init: func() any { return register{} },
	Step: func(state, input, output any) (bool, any) {
		r, in, out := state.(register), input.(call), output.(result)
		switch {
		case in.verb != "set" && r.version == 0:
			return out == result{missing: true}, r
		case in.verb == "get":
			return out == result{cell: r.cell}, r
		case in.ifVersion != nil && *in.ifVersion != r.version:
			return out == result{cell: r.cell, conflict: true}, r
		case in.verb == "delete":
			return !out.conflict && !out.missing, register{highest: r.highest}
		}
		return !out.conflict && out.value == in.value && out.version > r.highest, register{out.cell, out.version}
	},
}

// factModel is a keyed fact under lww, whose versions the packs do not show.
var factModel = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, output any) (bool, any) {
		if in := input.(call); in.verb == "set" {
			return true, in.value
		}
		return output.(result).value == state, state
	},
}

// A sender makes a call through a client.
type sender func(context.Context, *client.Client, call) (result, error)

func onKey(key string) sender {
	return func(ctx context.Context, c *client.Client, in call) (out result, err error) {
		var s client.State
		switch in.verb {
		case "get":
			s, err = c.State(ctx, key)
		case "set":
			s, err = c.SetState(ctx, key, client.StateChange{Value: in.value, IfVersion: in.ifVersion})
		default:
			s, err = c.DeleteState(ctx, key, in.ifVersion)
		}
		if out.conflict, out.missing = errors.Is(err, client.ErrVersionConflict), errors.Is(err, client.ErrNotFound); out.conflict || out.missing {
			if e, _ := errors.AsType[*client.Error](err); e.Current != nil {
				s = *e.Current
			}
			err = nil
		}
		out.cell = cell{s.Version, strings.Trim(string(s.Value), `"`)}
		return out, err
	}
}

var leader = regexp.MustCompile(`cluster leader: (\S+)`)

// onFact reads with the client's last write as min_seq, if it has made one.
func onFact(ctx context.Context, c *client.Client, in call) (out result, err error) {
	if in.verb == "set" {
		return out, failure(c.Write(ctx, client.Write{Payload: client.Fact("cluster", "leader", in.value)}))
	}
	p, err := c.Pack(ctx, client.PackRequest{Query: "who is the leader"})
	shown := leader.FindAllStringSubmatch(p.Text, -1)
	if err == nil && (len(shown) > 1 || p.CoveredSeq < c.Seq()) {
		err = fmt.Errorf("after a write at %d, the pack at %d is:\n%s", c.Seq(), p.CoveredSeq, p.Text)
	} else if len(shown) == 1 {
		out.value = shown[0][1]
	}
	return out, err
}

// record has each client make random calls, all at once. A logical clock orders them.
func record(t *testing.T, clients []*client.Client, send sender, verbs ...string) []porcupine.Operation {
	const calls = 60
	var clock atomic.Int64
	return slices.Concat(together(t, len(clients), func(id int) (history []porcupine.Operation, _ error) {
		random, seen := rand.New(rand.NewPCG(uint64(id), 0)), int64(0)
		for i := range calls {
			in := call{verb: verbs[random.IntN(len(verbs))], value: strconv.Itoa(id*calls + i)}
			if random.IntN(3) > 0 {
				in.ifVersion = new(seen)
			}
			began := clock.Add(1)
			out, err := send(t.Context(), clients[id], in)
			if err != nil {
				return nil, err
			}
			history, seen = append(history, porcupine.Operation{ClientId: id, Input: in, Output: out, Call: began, Return: clock.Add(1)}), out.version
		}
		return history, nil
	})...)
}

func (w *world) team(t *testing.T) (clients []*client.Client) {
	for i := range 5 {
		clients = append(clients, w.agent(t, fmt.Sprint("agent-", i)))
	}
	return clients
}

var stateVerbs, factVerbs = []string{"get", "get", "set", "set", "set", "delete"}, []string{"get", "set"}

func TestStateIsLinearizable(t *testing.T) {
	on(t, lanes, func(t *testing.T, w *world) {
		clients := w.team(t)
		for _, key := range []string{"task/owner", "hot/task/owner"} {
			history := record(t, clients, onKey(key), stateVerbs...)
			if !porcupine.CheckOperations(stateModel, history) {
				t.Errorf("%s is not linearizable: %+v", key, history)
			}
			if !slices.ContainsFunc(history, func(op porcupine.Operation) bool { return op.Output.(result).conflict }) {
				t.Errorf("no comparison failed on %s", key)
			}
		}
	})
}

func TestWriteThenPackIsLinearizable(t *testing.T) {
	on(t, databases, func(t *testing.T, w *world) {
		if history := record(t, w.team(t), onFact, factVerbs...); !porcupine.CheckOperations(factModel, history) {
			t.Errorf("not linearizable: %+v", history)
		}
	})
}

// stale answers each read with the answer to the one before, as a lagging replica would.
func stale(next http.RoundTripper) http.RoundTripper {
	var last *http.Response
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		resp, err := next.RoundTrip(r)
		if err != nil || r.Method != http.MethodGet && r.URL.Path != "/v1/pack" {
			return resp, err
		}
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		kept := *resp
		resp.Body, kept.Body = io.NopCloser(bytes.NewReader(body)), io.NopCloser(bytes.NewReader(body))
		if last != nil {
			resp = last
		}
		last = &kept
		return resp, err
	})
}

func TestTheCheckerFindsStaleReads(t *testing.T) {
	on(t, []deployment{sqlite}, func(t *testing.T, w *world) {
		key := w.key(t, "coder", true)
		if porcupine.CheckOperations(stateModel, record(t, []*client.Client{clientOver(stale(w), key)}, onKey("task/owner"), stateVerbs...)) {
			t.Error("stale state passed")
		}
		lagging := stale(w)
		forgetful := func(ctx context.Context, _ *client.Client, in call) (result, error) { // so that covered_seq does not give it away
			return onFact(ctx, clientOver(lagging, key), in)
		}
		if porcupine.CheckOperations(factModel, record(t, make([]*client.Client, 1), forgetful, factVerbs...)) {
			t.Error("stale packs passed")
		}
	})
}
