package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// Time in these tests is synctest's, which also fails a test that leaves a goroutine behind.

func after(ctx context.Context, d time.Duration, text string) (Reply, error) {
	select {
	case <-time.After(d):
		return Reply{Text: text}, nil
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
}

func TestAWaveRunsInParallelAcrossModelsAndInTurnOnOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, models := orchestrator(func(ctx context.Context, c Call) (Reply, error) {
			return after(ctx, time.Minute, strings.ToUpper(partOf(c)))
		})
		o.Timeout = 90 * time.Second // less than two steps, so waiting must not count
		began := time.Now()
		result, err := o.Run(t.Context(), planOf(t, sum("a"), sum("b"), find("c"), find("d"), sum("e", 1, 4)))
		must(t, err)
		equal(t, "the time", time.Since(began), 3*time.Minute)
		equal(t, "the answer", result.Text, "A\n\nB\n\nC\n\nD\n\nE")
		equal(t, "the calls", models.asked(), "big:a big:b big:e small:c small:d")
		equal(t, "progress", fmt.Sprint(len(models.notes), " ", models.notes[5]), "6 5 of 5 steps done")
	})
}

func TestHandOffsAndCodeArriveWhole(t *testing.T) {
	program := "    // indented\n```go\n" + strings.Repeat("x := \"<{{&}}>\"\n\n", 5000) + "```"
	o, models := orchestrator(func(_ context.Context, c Call) (Reply, error) {
		return Reply{Text: map[string]string{"write": program, "explain": "It assigns."}[partOf(c)]}, nil
	})
	result, err := o.Run(t.Context(), planOf(t, code("write"), sum("explain", 1)))
	must(t, err)
	equal(t, "the answer is the steps' own", result.Text == program+"\n\nIt assigns.", true)
	equal(t, "calls", len(models.calls), 2)
	equal(t, "the hand-off is whole", strings.Contains(models.calls[1].Text, program), true)
	equal(t, "who may not write code", fmt.Sprint(strings.Contains(models.calls[0].Text, "no code"), strings.Contains(models.calls[1].Text, "no code")), "false true")
}

func TestAFailedStepIsRepeatedOnThePrimary(t *testing.T) {
	for cause, failure := range map[string]struct {
		reply Reply
		err   error
		hangs bool
	}{
		"crashed":          {err: errors.New("crashed")},
		"too long":         {err: ErrTooLong},
		"said nothing":     {reply: Reply{Text: " \n"}},
		"bad syntax":       {reply: Reply{Text: "x", Objection: "bad syntax"}},
		"cut short":        {reply: Reply{Text: "x", Truncated: true}},
		"longer than 1m0s": {hangs: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			o, models := orchestrator(func(ctx context.Context, c Call) (Reply, error) {
				if c.Model == "small" && failure.hangs {
					return after(ctx, time.Hour, "late")
				} else if c.Model == "small" {
					return failure.reply, failure.err
				}
				return Reply{Text: "fine"}, nil
			})
			o.Timeout = time.Minute
			result, err := o.Run(t.Context(), planOf(t, find("a"), sum("b", 1)))
			must(t, err)
			equal(t, "the answer", result.Reply, Reply{Text: "fine\n\nfine"})
			equal(t, "the calls", models.asked(), "big:a big:b small:a")
			equal(t, "the model reported", result.Steps[0].Model, "big")
			fails(t, errors.New(result.Steps[0].Retried), cause)
		})
	}
}

func TestALastStepMayBeCutShortAndSaysSo(t *testing.T) {
	o, _ := orchestrator(func(_ context.Context, c Call) (Reply, error) {
		return Reply{Text: "x", Truncated: partOf(c) == "b"}, nil
	})
	result, err := o.Run(t.Context(), planOf(t, sum("a"), sum("b", 1)))
	must(t, err)
	equal(t, "what was cut", [3]bool{result.Truncated, result.Steps[0].Truncated, result.Steps[1].Truncated}, [3]bool{true, false, true})
}

func TestTheAnswerKeepsToTheRequestsLimit(t *testing.T) {
	const four = "one two six ten"
	o, _ := orchestrator(func(context.Context, Call) (Reply, error) { return Reply{Text: four, Tokens: 4}, nil })
	for limit, want := range map[int]Reply{
		4: {Text: four, Tokens: 4, Truncated: true}, 6: {Text: four + "\n\none two", Tokens: 6, Truncated: true}, 8: {Text: four + "\n\n" + four, Tokens: 8},
	} {
		o.MaxTokens = limit
		result, err := o.Run(t.Context(), planOf(t, sum("a"), sum("b")))
		must(t, err)
		equal(t, "the answer", result.Reply, want)
	}
}

func TestAStepThatFailsTwiceStopsThePlan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, models := orchestrator(func(ctx context.Context, c Call) (Reply, error) {
			if partOf(c) == "a" {
				time.Sleep(time.Second)
				return Reply{}, errors.New("crashed")
			}
			return after(ctx, time.Hour, "late")
		})
		began := time.Now()
		_, err := o.Run(t.Context(), planOf(t, sum("a"), find("b"), sum("c", 2)))
		fails(t, err, "step 1: crashed")
		equal(t, "the time", time.Since(began), 2*time.Second)
		equal(t, "the calls", models.asked(), "big:a big:a small:b")
		equal(t, "calls still running", models.running, 0)
	})
}

func TestAPlanWhoseModelsHangEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, _ := orchestrator(func(ctx context.Context, _ Call) (Reply, error) { return after(ctx, time.Hour, "late") })
		o.Timeout = time.Minute
		began := time.Now()
		_, err := o.Run(t.Context(), planOf(t, find("a"), sum("b", 1)))
		fails(t, err, "step 1: the model big took longer than 1m0s")
		_, err = o.Plan(t.Context(), "a, then b")
		fails(t, err, "took longer")
		equal(t, "the time", time.Since(began), 3*time.Minute)
	})
}

func TestCancellingStopsEveryStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, models := orchestrator(func(ctx context.Context, _ Call) (Reply, error) { return after(ctx, time.Hour, "late") })
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		began := time.Now()
		_, err := o.Run(ctx, planOf(t, sum("a"), sum("b"), find("c"), sum("d", 3)))
		equal(t, "cancelled", errors.Is(err, context.Canceled), true)
		equal(t, "the time", time.Since(began), time.Second)
		equal(t, "calls, one for each model and no retry", len(models.calls), 2)
		equal(t, "calls still running", models.running, 0)
	})
}
