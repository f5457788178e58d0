package standin

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
)

const bindingBeta = "thinking-binding-controls-2026-08-01"

// sealKey is fixed, so that a history stays valid from one Provider to the next.
var sealKey = []byte("standin")

func mac(payload []byte) []byte {
	h := hmac.New(sha256.New, sealKey)
	h.Write(payload)
	return h.Sum(nil)
}

// seal returns an opaque token from which unseal recovers the payload, unless it was changed.
func seal(payload []byte) string {
	return base64.StdEncoding.EncodeToString(append(mac(payload), payload...))
}

func unseal(token string) (payload []byte, ok bool) {
	data, err := base64.StdEncoding.Strict().DecodeString(token)
	if err != nil || len(data) < sha256.Size {
		return nil, false
	}
	payload = data[sha256.Size:]
	return payload, hmac.Equal(data[:sha256.Size], mac(payload))
}

// binding is what a thinking block is tied to.
type binding struct {
	context  digest // the tools as a set, the system prompt and the earlier messages, without thinking
	previous digest // the thinking block before it; zero if there is none
}

// sign returns the signature of new thinking, which becomes the previous block.
func (b *binding) sign(text string) string {
	content := digestOf(text)
	signature := seal(slices.Concat(b.context[:], b.previous[:], content[:]))
	b.previous = digestOf(signature)
	return signature
}

func openSignature(signature string) (bound binding, content digest, ok bool) {
	const n = sha256.Size
	payload, ok := unseal(signature)
	if !ok || len(payload) != 3*n {
		return binding{}, digest{}, false
	}
	return binding{digest(payload), digest(payload[n:])}, digest(payload[2*n:]), true
}

func (x *exchange) hasBeta(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.Join(x.Header.Values("Anthropic-Beta"), ","), ","),
		func(beta string) bool { return strings.TrimSpace(beta) == name })
}

// checkThinking verifies each thinking block against what precedes it. Under drop_block it takes the
// blocks that are bound elsewhere out of the prompt.
func (x *exchange) checkThinking() *refusal {
	control := x.body.obj("thinking").obj("block_binding")
	if control != nil && !x.hasBeta(bindingBeta) {
		return invalid("thinking.%s.block_binding: Extra inputs are not permitted", x.body.obj("thinking").str("type"))
	}
	x.binding = binding{context: x.prompt.toolSet()}
	kept := make([]block, 0, len(x.prompt.blocks))
	first := true
	for _, b := range x.prompt.blocks {
		if b.kind != thinkingBlock {
			if b.kind != toolBlock {
				x.binding.context = x.binding.context.then(b.digest)
			}
			kept = append(kept, b)
			continue
		}
		bound, content, ok := openSignature(b.seal)
		if first {
			// Thinking may be removed from the front, so the first block's predecessor is not checked.
			bound.previous, first = digest{}, false
		}
		switch {
		case !ok && b.source.has("data"):
			return invalid("%v: Invalid `data` in `redacted_thinking` block", b.place)
		case !ok:
			return invalid("%v: Invalid `signature` in `thinking` block", b.place)
		case content != digestOf(b.text):
			return modifiedThinking(b.place)
		case bound == x.binding:
			x.binding.previous = digestOf(b.seal)
			kept = append(kept, b)
		case control.str("prefix_mismatch_behavior") == "drop_block":
			x.drops = append(x.drops, object{"type": "thinking_dropped", "reason": "prefix_binding_mismatch", "path": b.String()})
		default:
			return x.boundElsewhere(b.place)
		}
	}
	x.prompt.blocks, x.Dropped = kept, len(x.drops)
	return nil
}

// toolSet returns a digest of the tool definitions that does not depend on their order.
func (p *prompt) toolSet() digest {
	var tools []digest
	for _, b := range p.blocks {
		if b.kind == toolBlock {
			tools = append(tools, b.digest)
		}
	}
	slices.SortFunc(tools, func(a, b digest) int { return bytes.Compare(a[:], b[:]) })
	var set digest
	for _, tool := range tools {
		set = set.then(tool)
	}
	return set
}

func modifiedThinking(at place) *refusal {
	return invalid("%v: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. "+
		"These blocks must remain as they were in the original response.", at)
}

func (x *exchange) boundElsewhere(at place) *refusal {
	r := invalid("%v: Invalid `signature` in `thinking` block. The block is bound to a different conversation. "+
		"Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\".", at)
	if !x.hasBeta(bindingBeta) {
		r.message += " That setting requires the `" + bindingBeta + "` value in the `anthropic-beta` header."
	}
	return r
}

// checkOpenTurn refuses tool results for a reply that has lost the thinking it came with.
func (x *exchange) checkOpenTurn() *refusal {
	if mode := x.body.obj("thinking").str("type"); mode != "enabled" && mode != "adaptive" {
		return nil
	}
	turn := x.prompt.lastReply()
	issued, present := 0, 0
	for _, b := range turn {
		switch b.kind {
		case callBlock:
			issued = max(issued, x.archive.thoughts.get(b.call.ID))
		case thinkingBlock:
			present++
		}
	}
	switch {
	case present >= issued:
		return nil
	case present > 0:
		return modifiedThinking(turn[0].place)
	}
	return invalid("%v.type: Expected `thinking` or `redacted_thinking`, but found `%s`. When `thinking` is enabled, "+
		"a final `assistant` message must start with a thinking block (preceding the lastmost set of `tool_use` and "+
		"`tool_result` blocks). We recommend you include thinking blocks from previous turns. To avoid this "+
		"requirement, disable `thinking`.", turn[0].place, turn[0].source.str("type"))
}

// lastReply returns the last run of assistant blocks.
func (p *prompt) lastReply() []block {
	end := len(p.blocks)
	for end > 0 && p.blocks[end-1].role != "assistant" {
		end--
	}
	start := end
	for start > 0 && p.blocks[start-1].role == "assistant" {
		start--
	}
	return p.blocks[start:end]
}
