package window

import (
	"slices"
	"strings"

	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/local/tools"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/wire"
)

// A Shortlist is those of the client's tools that the model is shown, beside a loader
// for the rest. Tools lead a prompt, so each change to it costs what a cut does.
type Shortlist struct {
	Names []string `json:"names"`
}

// Catalog returns a request's tools, or nil if none may be held back: they are few,
// Lore could not answer the loader, or the client loads tools on demand itself.
func Catalog(h *transcript.History) *tools.Catalog {
	var list []tools.Tool
	for _, definition := range wire.Elements(h.Field("tools")) {
		if definition.Get("defer_loading").Bool() || strings.HasPrefix(definition.Get("type").Str, "tool_search") {
			return nil
		}
		if tool, ok := tools.Of(definition.Raw); ok {
			list = append(list, tool)
		}
	}
	_, taken := h.Declares(tools.LoaderName)
	if c := tools.New(list, new(recall.Analyzer).Index); c.Applies() && awaited(h) && !taken {
		return c
	}
	return nil
}

// Required returns the tools that a request must be sent with: those that its messages
// call, from the given one on, that its tool_choice names, and that were promised.
func (p *Plan) Required(h *transcript.History, from int) (names []string) {
	for i := from; i < len(h.Messages); i++ {
		if h.Messages[i].Calls == 0 {
			continue
		}
		for _, part := range h.Parts(i) {
			if part.Kind == wire.Call {
				names = append(names, strings.Clone(part.Tool))
			}
		}
	}
	for _, name := range h.Field("tool_choice").Get("@dig:name").Array() {
		names = append(names, strings.Clone(name.Str))
	}
	for _, r := range p.Rounds {
		names = append(names, r.Loads...)
	}
	return names
}

// Bound reports whether the prompt, with more messages, holds thinking that a change
// of its tools would void.
func (p *Plan) Bound(h *transcript.History, more []string) bool {
	signed := func(message string) bool { return wire.NewMessage(h.Protocol, message).Signed }
	return h.Protocol.BindsThinking() && (h.Signed(0) || slices.ContainsFunc(more, signed) ||
		slices.ContainsFunc(p.Rounds, func(r Round) bool { return slices.ContainsFunc(r.Messages, signed) }))
}

// apply leaves the shortlisted tools, and those that the provider runs, in the client's
// order and bytes, and adds the loader.
func (s *Shortlist) apply(h *transcript.History, prompt *Prompt) {
	if s == nil {
		return
	}
	catalog := Catalog(h)
	if catalog == nil {
		return
	}
	var kept []string
	for _, definition := range wire.Raws(h.Field("tools")) {
		if tool, ok := tools.Of(definition); !ok || slices.Contains(s.Names, tool.Name) {
			kept = append(kept, definition)
		} else {
			prompt.Edits.Withheld.Count++
		}
	}
	loader := catalog.Loader()
	prompt.Set("tools", wire.Array(kept...))
	h.Protocol.Offer(prompt.Draft, wire.ToolSpec{Name: loader.Name, Description: loader.Description, Schema: loader.Schema})
	prompt.Own = append(prompt.Own, loader.Name)
	prompt.Edits.Withheld.Tokens = wire.Estimate(h.Field("tools").Raw) - wire.Estimate(prompt.Field("tools").Raw)
	prompt.Tokens -= prompt.Edits.Withheld.Tokens
}

// withheld returns the tokens that the shortlist saves.
func (s *Shortlist) withheld(h *transcript.History) int {
	prompt := Prompt{Draft: wire.NewDraft(h.Request)}
	s.apply(h, &prompt)
	return prompt.Edits.Withheld.Tokens
}
