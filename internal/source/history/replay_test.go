package history

import (
	"errors"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/memory"
)

func TestReadPi(t *testing.T) {
	const session = `{"type":"session","id":"s","cwd":"/src/shop"}
{"type":"message","timestamp":"2026-03-01T10:00:01Z","message":{"role":"user","content":"Run the tests."}}
{"type":"message","timestamp":"2026-03-01T10:00:02Z","message":{"role":"assistant","content":[{"type":"thinking","thinking":"Hm."},{"type":"text","text":"On it."},{"type":"toolCall","id":"c1","name":"bash","arguments":{"command":"make"}}]}}
{"type":"message","message":{"role":"user","content":[{"type":"te

{"type":"message","timestamp":"2026-03-01T10:00:03Z","message":{"role":"toolResult","toolCallId":"c1","toolName":"bash","content":[],"isError":true}}
{"type":"compaction","summary":"Tests were run."}
{"type":"message","message":{"role":"assistant","content":[],"stopReason":"aborted"}}
{"type":"message","timestamp":"2026-03-01T10:00:04Z","message":{"role":"bashExecution","command":"ls","output":"go.mod"}}`
	at := func(second int) time.Time { return time.Date(2026, 3, 1, 10, 0, second, 0, time.UTC) }
	want := []memory.Event{
		{Kind: memory.Message, Origin: memory.FromPerson, Text: "Run the tests.", Time: at(1)},
		{Kind: memory.Message, Origin: memory.FromModel, Text: "On it.", Time: at(2)},
		{Kind: memory.ToolCall, Origin: memory.FromModel, Text: `{"command":"make"}`, Tool: "bash", CallID: "c1", Time: at(2)},
		{Kind: memory.ToolResult, Origin: memory.FromTool, Tool: "bash", CallID: "c1", Failed: true, Time: at(3)},
		{Kind: memory.Message, Origin: memory.FromClient, Text: "Ran `ls`\n```\ngo.mod\n```", Time: at(4)},
	}
	got, err := ReadPi(strings.NewReader(session))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, events (-want +got):\n%s", err, diff)
	}
}

func TestReadPiFollowsTheLastBranch(t *testing.T) {
	const session = `{"type":"message","id":"a","parentId":null,"message":{"role":"user","content":"first"}}
{"type":"message","id":"b","parentId":"a","message":{"role":"user","content":"abandoned"}}
{"type":"message","id":"c","parentId":"a","message":{"role":"user","content":"second"}}
{"type":"message","id":"d","par
{"type":"message","id":"e","parentId":"d","message":{"role":"user","content":"third"}}
`
	events, err := ReadPi(strings.NewReader(session))
	var got []string
	for _, e := range events {
		got = append(got, e.Text)
	}
	if diff := cmp.Diff([]string{"first", "second", "third"}, got); err != nil || diff != "" {
		t.Errorf("error %v, texts (-want +got):\n%s", err, diff)
	}
}

func TestReadPiReportsAFailedRead(t *testing.T) {
	broken := errors.New("disk error")
	if _, err := ReadPi(iotest.ErrReader(broken)); !errors.Is(err, broken) {
		t.Errorf("error is %v, want %v", err, broken)
	}
}
