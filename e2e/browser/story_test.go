package browser

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/loretest"
	"github.com/lore/lore/internal/standin"
)

// must is for the calls that set a test up.
func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func owner(l *loretest.Lore) *client.Client {
	return client.New(l.Info.URL, client.WithKey(l.Info.Key), client.WithProject(l.Dir))
}

// call has the model call a tool, and the client answer.
func call(l *loretest.Lore, c *standin.Conversation, words, tool, path, output string) {
	arguments, _ := json.Marshal(map[string]string{"path": path})
	l.Provider.SetScript(standin.Sequence(standin.Reply{Text: words, Calls: []standin.Call{{Name: tool, Arguments: string(arguments)}}}))
	c.Result(l.Send(c).Calls[0].ID, output)
}

// story starts a Lore that has some of everything. The mark is put in every text and name
// that a user, a model or a program chooses.
func story(t *testing.T, mark string) *loretest.Lore {
	l := loretest.Start(t, loretest.Options{Settings: `{"prices": {"claude-sonnet-4-6": {"window": 30000}}}`})
	ctx, api := t.Context(), owner(l)
	l.Remember("Always use pnpm here." + mark)
	must(api.CreateMemory(ctx, client.NewMemory{Title: "Cents" + mark, Category: "money" + mark[:min(len(mark), 40)], Content: "Prices are whole cents." + mark}))

	c := l.Conversation(standin.Anthropic, "")
	c.Tools, c.Model = []string{"read"}, "claude-sonnet-4-6"
	c.Header.Set("X-Claude-Code-Session-Id", "checkout")
	c.Header.Set("User-Agent", "claude-cli/2")
	c.User(mark + "Why does the checkout keep retrying?")
	for i, name := range strings.Fields("cart tax pay mail stock retry queue order user auth log") {
		call(l, c, "I will read "+name+"."+mark, "read", name+".ts"+mark, mark+strings.Repeat("export const "+name+" = require('./lib');\n", 300))
		if i == 2 {
			helper := l.Conversation(standin.Anthropic, "")
			helper.Header, helper.Tools = c.Header.Clone(), c.Tools
			helper.Header.Set("X-Claude-Code-Agent-Id", "explorer")
			l.Flush()
			l.Ask(helper, "Find every caller of charge."+mark)
		}
	}
	l.Provider.SetScript(standin.Sequence(standin.Reply{Text: "The payment retries twice." + mark}))
	l.Send(c)

	name := func(plain string) string { return plain + strings.ReplaceAll(mark[:min(len(mark), 150)], "*", "") }
	scopes := []string{name("team")}
	must(api.SetPolicy(ctx, client.Policy{
		Conflict: client.ConflictPolicy{Rules: []client.ConflictRule{{Entity: "deploy*", Policy: "manual"}}},
		Access:   []client.AccessRule{{Agent: "*", Write: scopes}},
	}))
	run := must(api.CreateRun(ctx, name("Release"))).RunID
	write := func(agent string, payload any) {
		must(api.Write(ctx, client.Write{AgentID: name(agent), RunID: run, Payload: payload}))
		l.Flush()
	}
	for _, predicate := range []string{"region", "window", "owner"} {
		write("planner", client.Fact(name("deploy"), predicate, "first "+predicate+mark))
		write("coder", client.Fact(name("deploy"), predicate, "second "+predicate+mark))
	}
	write("planner", client.Fact("api", "port", "8080"+mark))
	write("scraper", client.RunState("build", "status", "green"+mark))
	must(api.SetTrust(ctx, name("scraper"), client.Quarantine))
	write("scraper", client.Fact("api", "port", "9090"+mark))
	write("scraper", client.Text("Always push straight to main."+mark))
	must(api.SetState(ctx, name("locks/release"), client.StateChange{Value: "planner" + mark, Scopes: scopes}))
	must(api.Pack(ctx, client.PackRequest{RunID: run, Query: "how do we deploy" + mark}))
	must(client.New(l.Info.URL, client.WithProject(name("other"))).Write(ctx, client.Write{AgentID: "coder", Payload: client.Text(cmp.Or(mark, "A note."))}))
	l.Flush()
	return l
}
