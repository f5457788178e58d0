package standin

import (
	"crypto/sha256"
	"fmt"
	"time"
)

const (
	blockTokens = 3
	imageTokens = 1600
)

func textTokens(s string) int { return (len(s) + 3) / 4 }

type (
	digest      [sha256.Size]byte
	shortDigest [8]byte
)

// then returns the digest of what d covers followed by what next covers.
func (d digest) then(next digest) digest { return sha256.Sum256(append(d[:], next[:]...)) }

func (d digest) short() shortDigest { return shortDigest(d[:]) }

func digestOf(values ...any) digest { return sha256.Sum256(appendCanonical(nil, values)) }

type blockKind int

const (
	textBlock blockKind = iota
	toolBlock           // a tool's definition
	callBlock
	resultBlock
	thinkingBlock
	opaqueBlock // an image, the start of an OpenAI message, or anything unknown
)

// place is where a block stands in a request.
type place struct {
	section string // "tools", "system" or "messages"
	role    string
	message int
	index   int
}

// String returns the path by which Anthropic's errors name the block.
func (p place) String() string {
	if p.section == "messages" {
		return fmt.Sprintf("messages.%d.content.%d", p.message, p.index)
	}
	return fmt.Sprintf("%s.%d", p.section, p.index)
}

// block is the unit of caching, signing and counting.
type block struct {
	place
	kind   blockKind
	source object // as the client sent it
	text   string
	call   Call   // a call; of a result, the ID; of a tool, the Name
	seal   string // the signature of thinking

	digest digest // of what the model sees, however it was spelt
	tokens int
	ttl    time.Duration // of a cache breakpoint on the block
}

// prompt is what the model reads, in order: tools, system, messages.
type prompt struct {
	blocks   []block
	tools    []string
	deferred map[string]object // tools that the model sees only where they are referred to
	scratch  []byte
}

// add appends b, whose identity is its kind, its role and the content.
func (p *prompt) add(b block, content ...any) {
	p.scratch = appendCanonical(append(p.scratch[:0], byte(b.kind)), b.role)
	p.scratch = appendCanonical(p.scratch, content)
	b.digest = sha256.Sum256(p.scratch)
	b.tokens += blockTokens + textTokens(b.text)
	p.blocks = append(p.blocks, b)
}

func (p *prompt) addTool(index int, name string, tool object) {
	p.tools = append(p.tools, name)
	definition := tool.without("cache_control")
	if tool["defer_loading"] == true {
		if p.deferred == nil {
			p.deferred = map[string]object{}
		}
		p.deferred[name] = definition
		return
	}
	p.add(block{
		place: place{section: "tools", index: index}, kind: toolBlock, source: tool,
		call: Call{Name: name}, tokens: textTokens(string(encode(definition))),
	}, definition)
}

// addPart appends a content part that is neither a call, a result nor thinking.
func (p *prompt) addPart(at place, part object) {
	if isText(part) {
		p.add(block{place: at, kind: textBlock, source: part, text: part.str("text")}, part.str("text"))
		return
	}
	content, tokens := p.opaque(part)
	p.add(block{place: at, kind: opaqueBlock, source: part, tokens: tokens}, content)
}

func (p *prompt) addCall(at place, source object, call Call, arguments any) {
	tokens := textTokens(call.Name) + textTokens(string(encode(arguments)))
	p.add(block{place: at, kind: callBlock, source: source, call: call, tokens: tokens},
		call.ID, call.Namespace, call.Name, arguments)
}

func (p *prompt) addResult(at place, source object, callID string, parts []object) {
	b := block{place: at, kind: resultBlock, source: source, call: Call{ID: callID}}
	content := []any{callID, source["is_error"] == true}
	for _, part := range parts {
		switch text := part.str("text"); {
		case !isText(part):
			seen, tokens := p.opaque(part)
			content = append(content, seen)
			b.tokens += tokens
		case text != "":
			b.text = joinLines(b.text, text)
			content = append(content, text)
		}
	}
	p.add(b, content...)
}

func (p *prompt) addThinking(at place, source object, text, seal string) {
	p.add(block{place: at, kind: thinkingBlock, source: source, text: text, seal: seal}, text, seal)
}

// opaque returns what the model sees of a part that is not text, and its size.
func (p *prompt) opaque(part object) (content object, tokens int) {
	content = part.without("cache_control")
	switch part.str("type") {
	case "image", "image_url", "input_image", "document", "file", "input_file":
		return content, imageTokens
	case "tool_reference":
		content["definition"] = p.deferred[part.str("tool_name")]
	}
	return content, textTokens(string(encode(content)))
}

func isText(part object) bool {
	t := part.str("type")
	return t == "text" || t == "input_text" || t == "output_text"
}

func joinLines(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n" + b
}

// describe fills in the protocol-neutral view of the prompt.
func (p *prompt) describe(r *Request) {
	r.Tools = p.tools
	r.prefixes = make([]shortDigest, len(p.blocks))
	var prefix digest
	var previous *block
	for i := range p.blocks {
		b := &p.blocks[i]
		prefix = prefix.then(b.digest)
		r.prefixes[i] = prefix.short()
		r.Tokens += b.tokens

		switch {
		case b.role == "":
		case b.role == "system" && len(r.Messages) == 0:
			r.System = joinLines(r.System, b.text)
		default:
			if previous == nil || !sameMessage(r.Protocol, previous, b) {
				r.Messages = append(r.Messages, Message{Role: b.role})
			}
			r.Messages[len(r.Messages)-1].add(b)
			previous = b
		}
	}
}

func sameMessage(protocol Protocol, a, b *block) bool {
	return a.message == b.message ||
		a.kind == resultBlock && b.kind == resultBlock ||
		protocol == Responses && a.role == "assistant" && b.role == "assistant"
}

func (m *Message) add(b *block) {
	switch b.kind {
	case callBlock:
		m.Calls = append(m.Calls, b.call)
	case resultBlock:
		m.Results = append(m.Results, Result{CallID: b.call.ID, Text: b.text})
	case thinkingBlock:
		m.Thinking = joinLines(m.Thinking, b.text)
	default:
		m.Text = joinLines(m.Text, b.text)
	}
}
