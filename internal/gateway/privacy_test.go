package gateway_test

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"github.com/lore/lore/internal/loretest"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/standin"
)

var secret = "sk-ant-" + "api03-" + strings.Repeat("Zq7", 20)

func TestSecretsNeverReachTheDisk(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		l := loretest.Start(t, loretest.Options{Provider: standin.Options{Script: standin.Sequence(
			recalls(secret),
			standin.Reply{Text: "Your key is " + secret, Calls: []standin.Call{{Name: "bash", Arguments: `{"command":"export API_KEY=` + secret + `"}`}}})}})
		c := d.agent(l, "s")
		c.Header.Set("Authorization", "Bearer credentialofthecaller")
		c.User("export API_KEY=" + secret + "\nAlways use the key " + secret + ".\n<private>my diagnosis</private> Visible.")
		c.Result(l.Send(c).Calls[0].ID, "TOKEN="+secret)
		l.Send(c)
		holds(t, l.Provider.Last().Text(), "my diagnosis", 1)
		holds(t, l.Provider.Last().Text(), "<lore-recall>", 1)
		for _, text := range []string{"Zq7Zq7", "diagnosis", "credentialofthecaller"} {
			equal(t, text, l.OnDisk(text), nil)
		}
		if len(l.OnDisk("Visible")) == 0 {
			t.Error("nothing was stored")
		}

		// The round that held the secret was in memory only, and its loss is recovered from.
		l.Restart()
		l.Ask(c, "Go on.")
	})
}

func TestImagesAreNotedNotStored(t *testing.T) {
	t.Parallel()
	l := startThinking(t)
	data := strings.Repeat("iVBORw0KGgo", 500)
	c := l.Conversation(standin.Anthropic, "s")
	c.Append(`{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + data + `"}},{"type":"text","text":"Look."}]}`)
	l.Send(c)
	holds(t, l.Log()[0], "[image ", 1)
	equal(t, "files", l.OnDisk("iVBORw0KGgo"), nil)
}

func TestAmnesia(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		for _, session := range []string{"s", ""} {
			l := startThinking(t)
			c := d.agent(l, session)
			c.Stream = session != ""
			l.Ask(c, "Before.")
			c.User("/lore:amnesia:on")
			holds(t, l.Send(c).Text, "amnesia is on", 1)
			equal(t, "requests upstream", len(l.Provider.Requests()), 1)
			l.Ask(c, "Always use quokka.")
			l.Restart()
			l.Ask(c, "Also wombat.")
			c.Rewind(2)
			l.Ask(c, "A fork with numbat.")
			l.Ask(c, ` "LORE:amnesia:off" `)
			l.Ask(c, "After.")

			// The same history, under a new session and after a change at its start.
			again := d.agent(l, "another")
			again.User("Changed.")
			again.Assistant(standin.Reply{Text: "Yes."})
			again.User("Always use quokka.")
			again.Assistant(standin.Reply{Text: "Fine."})
			l.Ask(again, "Last.")

			for _, word := range []string{"quokka", "wombat", "numbat"} {
				equal(t, word, l.OnDisk(word), nil)
			}
			log := strings.Join(l.Log(), "\n")
			holds(t, log, "person: Before.", 1)
			holds(t, log, "person: After.", 1)
			accepted(t, l)
		}
	})
}

func TestAmnesiaInAHistoryThatLoreHasNotSeen(t *testing.T) {
	t.Parallel()
	l := startThinking(t)
	c := l.Conversation(standin.Chat, "s")
	for _, text := range []string{"Kept.", "/lore:amnesia:on", "Quokka.", "/lore:amnesia:off"} {
		c.User(text)
		c.Assistant(standin.Reply{Text: "Answer to " + text})
	}
	l.Ask(c, "Kept too.")
	equal(t, "files", l.OnDisk("quokka"), nil)
	holds(t, strings.Join(l.Log(), "\n"), "person: Kept", 2)
}

func TestOnlyAPersonsWholeMessageIsACommand(t *testing.T) {
	t.Parallel()
	l := loretest.Start(t, loretest.Options{Provider: standin.Options{Script: standin.Sequence(standin.Reply{Calls: []standin.Call{{Name: "read"}}})}})
	c := dialects[0].agent(l, "s")
	c.User("What does /lore:amnesia:on do?")
	c.Result(l.Send(c).Calls[0].ID, "/lore:amnesia:on")
	l.Send(c)
	equal(t, "events", len(l.Log()), 4)
	c.User("<system-reminder>x</system-reminder>\n/lore:amnesia:of")
	holds(t, l.Send(c).Text, "unknown command", 1)
}

func TestNoStore(t *testing.T) {
	t.Parallel()
	l := startThinking(t)
	l.Remember(rule)
	c := l.Conversation(standin.Anthropic, "s")
	c.Header.Set("X-Lore-No-Store", "true")
	holds(t, l.Ask(c, "Always use quokka.").System, rule, 1)
	c.Header.Del("X-Lore-No-Store")
	l.Restart()
	l.Ask(c, "Stored.")
	equal(t, "log", l.Log(), []string{"person: Stored.", "model: Reply after 3."})
}

func TestAnErasedSessionStaysErased(t *testing.T) {
	t.Parallel()
	for _, session := range []string{"s", ""} {
		l := startThinking(t)
		c := dialects[0].agent(l, session)
		l.Ask(c, "Always use quokka.")
		other := dialects[0].agent(l, "other")
		l.Flush()
		holds(t, l.Ask(other, "Hi.").Text(), "quokka", 1)
		id := l.Runs()[1].ID
		l.Erase(func(ctx context.Context, e *store.Erasure) error { return e.Run(ctx, id) })

		l.Ask(c, "Go on.")
		c.Header.Set("X-Lore-Session-ID", "resumed elsewhere")
		l.Ask(c, "And on.")
		holds(t, l.Ask(other, "More.").Text(), "quokka", 0)
		equal(t, "files", l.OnDisk("quokka"), nil)

		// Saying it again is a new statement.
		l.Ask(dialects[0].agent(l, "new"), "Always use quokka.")
		equal(t, "facts", l.Facts(), []string{"Always use quokka."})
		accepted(t, l)
	}
}

func TestALockedDatabaseStopsNoRequest(t *testing.T) {
	t.Parallel()
	l := startThinking(t)
	l.Remember(rule)
	db, err := sql.Open("sqlite", l.Env.DBPath+"?_pragma=busy_timeout(5000)&_txlock=exclusive")
	loretest.Must(t, err)
	defer db.Close()
	lock, err := db.Begin()
	loretest.Must(t, err)

	c := dialects[0].agent(l, "s")
	last := l.Ask(c, "One.")
	holds(t, last.System, rule, 1)
	l.Ask(in(l, "a new project"), "Hi.")
	for _, text := range []string{"Two.", "Three."} {
		next := l.Ask(c, text)
		extends(t, next, last)
		last = next
	}
	for !l.Engine.Stalled() {
		l.Ask(l.Conversation(standin.Chat, "waiting"), "Anyone?")
	}
	status, err := l.Info.Status(t.Context())
	loretest.Must(t, err)
	holds(t, strings.Join(status.Problems, "\n"), "waiting for the database", 1)

	loretest.Must(t, lock.Rollback())
	holds(t, strings.Join(l.Log(), "\n"), "person: T", 2)
	equal(t, "problems", l.Flush(), nil)
	l.Restart()
	extends(t, l.Ask(c, "Four."), last)
}
