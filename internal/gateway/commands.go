package gateway

import (
	"context"
	"io"
	"strings"

	"github.com/lore/lore/internal/memory"
)

// What a person types after "/lore:" to stop and resume recording.
const (
	amnesiaOn  = "amnesia:on"
	amnesiaOff = "amnesia:off"
)

// command carries out the newest message if it is a command, and returns Lore's answer.
func (x *exchange) command() string {
	h := x.history
	_, fresh := h.LastReply()
	i, _ := h.Ask(fresh, len(h.Messages))
	if i < 0 || h.MidTurn() {
		return ""
	}
	switch command := h.Command(i); command {
	case "":
		return ""
	case amnesiaOn:
		x.setAmnesia(true)
		return "Lore: amnesia is on. Nothing more of this conversation is stored until you send /lore:amnesia:off."
	case amnesiaOff:
		x.setAmnesia(false)
		return "Lore: amnesia is off. This conversation is stored again from here on."
	case "curate":
		e := x.engine
		x.wait(e.Defer(0, e.Extract))
		return "Lore: the rules and decisions stated so far are saved. `lore data list knowledge` shows them."
	case "warm:on", "warm:off":
		return "Lore: " + x.setWarming(command == "warm:on")
	}
	return "Lore: unknown command. There are /lore:amnesia:on, /lore:amnesia:off, /lore:curate, /lore:warm:on and /lore:warm:off."
}

func (x *exchange) setAmnesia(on bool) {
	x.run.amnesia.Store(on)
	x.saveAmnesia(on)
}

func (x *exchange) saveAmnesia(on bool) {
	e, actor, run := x.engine, x.actor, x.run.Run
	x.wait(e.Defer(0, func(ctx context.Context) error { return e.SetAmnesia(ctx, actor, run, on) }))
}

// answer replies to a command in the provider's form, without calling it.
func (x *exchange) answer(text string) {
	response, stream := x.protocol.Answer(strings.ReplaceAll(memory.NewID(), "-", ""), x.history.Model(), text)
	if reply, ok := x.protocol.Reply(response); ok {
		x.recordReply(reply, memory.FromLore)
	}
	x.w.Header().Set("Content-Type", "application/json")
	if x.history.Streams() {
		x.w.Header().Set("Content-Type", "text/event-stream")
		response = stream
	}
	_, _ = io.WriteString(x.w, response)
}
