package gateway_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lore/lore/internal/loretest"
	"github.com/lore/lore/internal/model/modeltest"
	"github.com/lore/lore/internal/standin"
)

const compressedNote = "[Lore left out words of "

func essay(n int) string {
	return fmt.Sprintf("Essay %d is not in src/e%[1]d.go at all. ", n) + strings.Repeat("So we will look at the whole thing again soon. ", 20) +
		fmt.Sprintf("\n```\nThe code of %d is the same as it was.\n```", n)
}

// essayist starts a conversation of long replies, which is cut about every 25 turns.
func essayist(t *testing.T, d dialect, compression string) (*loretest.Lore, *standin.Conversation) {
	settings := fmt.Sprintf(`{"local": {"compression": {%s}}, %s`, compression, windowOf(16_000)[1:])
	n := 0
	l := loretest.Start(t, loretest.Options{Settings: settings, Provider: standin.Options{Window: 16_000, Script: func(*standin.Request) standin.Reply {
		n++
		return standin.Reply{Thinking: "Let me see.", Text: essay(n)}
	}}})
	return l, d.worker(l)
}

// untilCut goes on with a conversation, and returns the prompt of its next cut.
func untilCut(t *testing.T, l *loretest.Lore, c *standin.Conversation) *standin.Request {
	t.Helper()
	for range 100 {
		before := l.Provider.Last()
		if sent := l.Ask(c, fmt.Sprint("And what do you think of the thing with the number ", c.Len(), "?")); before != nil && !sent.Extends(before) {
			return sent
		}
	}
	t.Fatal("there was no cut")
	return nil
}

func compressionBy(t *testing.T) string {
	return fmt.Sprintf(`"model": %q, "enabled": true`, modeltest.Tiny(t, modeltest.Compressing, strings.Fields("so we will look at the whole thing again soon")...))
}

func TestOldRepliesAreCompressedAtACut(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		l, c := essayist(t, d, compressionBy(t))
		sent := untilCut(t, l, c)
		for deadline := time.Now().Add(time.Minute); !strings.Contains(sent.Text(), compressedNote) && time.Now().Before(deadline); {
			sent = untilCut(t, l, c) // the model was not done in time
		}
		last, text := len(l.Provider.Requests())-1, sent.Text()
		found := regexp.MustCompile(regexp.QuoteMeta(compressedNote)+`(t:[\w-]+)\]\n[^\n]*?src/e(\d+)\.go`).FindAllStringSubmatch(text, -1)
		if len(found) == 0 {
			t.Fatalf("nothing is compressed:\n%s", text)
		}
		for _, m := range found {
			holds(t, text, "```\nThe code of "+m[2]+" is the same as it was.\n```", 1)
		}
		holds(t, text, essay(last), 1)
		holds(t, text, essay(last-1), 1)

		l.Restart() // which forgets the model's work
		extends(t, l.Ask(c, "More."), sent)
		l.Provider.SetScript(standin.Sequence(standin.Reply{Calls: []standin.Call{{Name: "recall", Arguments: fmt.Sprintf(`{"id":%q}`, found[0][1])}}}))
		holds(t, lastResult(l.Ask(c, "What did you say?")), "Essay "+found[0][2]+" is not in", 1)
		accepted(t, l)
	})
}

func TestNothingIsCompressed(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"by default":          strings.TrimSuffix(compressionBy(t), `, "enabled": true`),
		"before enough turns": compressionBy(t) + `, "minTurns": 100`,
		"without the model":   `"enabled": true`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, c := essayist(t, dialects[0], settings)
			holds(t, untilCut(t, l, c).Text(), compressedNote, 0)
			missing := name == "without the model"
			for deadline := time.Now().Add(time.Minute); missing && !l.Engine.Health.Failing("compression") && time.Now().Before(deadline); {
				time.Sleep(10 * time.Millisecond)
			}
			equal(t, "reported", l.Engine.Health.Failing("compression"), missing)
			accepted(t, l)
		})
	}
}
