package worker_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lore/lore/internal/model/worker"
	"github.com/lore/lore/internal/standin"
)

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		reply            standin.Reply
		attempts         int
		condemns, pauses bool
	}{
		"400":               {failure(400, "Bad."), 1, true, false},
		"400, no credit":    {failure(400, "Your credit balance is too low."), 1, false, true},
		"400, disabled":     {failure(400, "This organization has been disabled."), 1, false, true},
		"400, should retry": {failure(400, "Bad.", "X-Should-Retry", "true"), 1, false, false},
		"401":               {failure(401, "Who?"), 1, false, true},
		"403":               {failure(403, "No."), 1, false, true},
		"404":               {failure(404, "Where?"), 1, false, true},
		"409":               {failure(409, "Busy."), 3, false, false},
		"413":               {failure(413, "Big."), 1, true, false},
		"429":               {failure(429, "Slow down."), 3, false, false},
		"429, for long":     {failure(429, "Slow down.", "Retry-After", "1e99"), 1, false, true},
		"500, no retry":     {failure(500, "Oops.", "X-Should-Retry", "false"), 1, false, false},
		"529":               {failure(529, "Overloaded.", "Retry-After", "NaN"), 3, false, false},
	} {
		run(t, name, claude, func(w *world) {
			w.always(c.reply)
			err := w.ask()
			if e, ok := errors.AsType[*worker.StatusError](err); !ok || e.Status != c.reply.Status {
				w.Fatalf("got %v", err)
			}
			w.equal("condemns, pauses", []bool{errors.Is(err, worker.ErrPrompt), w.Health() != nil}, []bool{c.condemns, c.pauses})
			w.equal("sent", w.sent(), c.attempts)
			w.equal("purse", w.purse.costs, make([]float64, c.attempts))
		})
	}
}

func TestAnAccountThatCannotPayIsNotAskedAgain(t *testing.T) {
	for name, detail := range map[string]string{
		"no quota":     `{"code":"insufficient_quota"}`,
		"a new code":   `{"type":"insufficient_quota","code":"other"}`,
		"no credit":    `{"code":"credit_balance_exhausted"}`,
		"spend limit":  `{"code":"project_spend_limit_exceeded"}`,
		"usage limit":  `{"code":"organization_usage_limit_exceeded"}`,
		"a tier's cap": `{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}`,
	} {
		run(t, name, claude, func(w *world) {
			w.always(standin.Reply{Status: 429, Body: `{"error":` + detail + `}`})
			w.equal("condemns", errors.Is(w.ask(), worker.ErrPrompt), false)
			w.is(w.ask(), worker.ErrPaused)
			w.equal("purse", w.purse.costs, []float64{0})
		})
	}
}

func TestAnAccountThatIsShutOutCondemnsNoPrompt(t *testing.T) {
	for _, code := range []string{"organization_on_hold", "claude_code_key_creator_not_member", "cmek_key_disabled", "cmek_key_network_blocked"} {
		run(t, code, claude, func(w *world) {
			w.always(standin.Reply{Status: 400, Body: `{"error":{"type":"invalid_request_error","message":"No.","details":{"error_code":"` + code + `"}}}`})
			result := w.collect(w.submit(pair))["a"]
			w.equal("failed, condemns", []bool{result.Err != nil, errors.Is(result.Err, worker.ErrPrompt)}, []bool{true, false})
			w.is(w.ask(), worker.ErrPaused)
		})
	}
}

func TestRetryWaitsAsAsked(t *testing.T) {
	for want, header := range map[time.Duration][]string{
		7 * time.Second:        {"Retry-After", "7"},
		9 * time.Second:        {"Retry-After", "Sat, 01 Jan 2000 00:00:09 GMT"}, // the fake clock starts at midnight
		250 * time.Millisecond: {"Retry-After", "7", "Retry-After-Ms", "250"},
	} {
		run(t, want.String(), gpt, func(w *world) {
			w.provider.SetScript(standin.Sequence(failure(429, "Wait.", header...)))
			start := time.Now()
			w.is(w.ask(), nil)
			w.equal("waited", time.Since(start), want)
		})
	}
	run(t, "a long wait pauses every caller", gpt, func(w *world) {
		w.provider.SetScript(standin.Sequence(failure(429, "Wait.", "Retry-After", "600")))
		_ = w.ask()
		time.Sleep(599 * time.Second)
		w.is(w.ask(), worker.ErrPaused)
		time.Sleep(time.Second)
		w.is(w.ask(), nil)
	})
}

func TestNetworkFailuresAreFreeOnlyIfNothingWasSent(t *testing.T) {
	for cause, settled := range map[error]int{&net.OpError{Op: "dial", Err: io.EOF}: 3, io.ErrUnexpectedEOF: 0} {
		run(t, cause.Error(), gpt, func(w *world) {
			w.intercept = func(http.ResponseWriter, *http.Request) (bool, error) { return false, cause }
			w.equal("failed", w.ask() != nil, true)
			w.equal("reserved and settled", []int{len(w.purse.costs), len(w.purse.settled)}, []int{3, settled})
		})
	}
}

func TestAPermanent400IsNotRetriedWithoutEnd(t *testing.T) {
	run(t, "the breaker backs off", claude, func(w *world) {
		w.always(failure(400, "Bad."))
		for range 24 * 60 {
			_ = w.ask()
			time.Sleep(time.Minute)
		}
		w.equal("calls in a day", w.sent(), 3+6+22) // strikes, doubling pauses, hours
		if err := w.ask(); !errors.Is(err, worker.ErrPaused) || errors.Is(err, worker.ErrPrompt) {
			w.Errorf("got %v", err)
		}
	})
	run(t, "the cap survives restarts", claude, func(w *world) {
		w.always(failure(400, "Bad."))
		w.config.DailyCalls = 10
		for range 50 {
			w.restart()
			_ = w.ask()
		}
		w.equal("calls", w.sent(), 10)
		w.is(w.Health(), worker.ErrCap)
	})
}

func TestOneCallProbesAfterAPause(t *testing.T) {
	run(t, "", claude, func(w *world) {
		w.always(failure(401, "Who?"))
		_ = w.ask()
		time.Sleep(time.Minute)

		answer, probed := make(chan standin.Reply), make(chan error)
		w.provider.SetScript(func(*standin.Request) standin.Reply { return <-answer })
		go func() { probed <- w.ask() }()
		synctest.Wait()
		w.is(w.ask(), worker.ErrPaused)
		close(answer)
		w.is(<-probed, nil)
		w.is(w.ask(), nil)
	})
}
