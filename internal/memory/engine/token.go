package engine

import (
	"context"
	"slices"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory"
)

// MintToken is MintKey for a caller of the API. An admin names the agent, and an agent
// stays itself. Only the machine's owner may send requests wherever they like.
func (e *Engine) MintToken(ctx context.Context, a Actor, agent, upstream string) (k memory.Key, secret string, err error) {
	switch {
	case a.Key.ParentID != "" || a.Key.Role == memory.LocalRole: // or it could replace itself before it is revoked
		return k, "", memory.Refuse(memory.Forbidden, "a token cannot mint another; use the key that minted it")
	case a.Admin && (agent == Owner || agent == Admin || agent == Lore && !a.Local):
		return k, "", memory.Refuse(memory.InvalidAgentID, "%q is Lore's own name, and no agent can run under it", agent)
	}
	if upstream != "" && upstream != config.LocalUpstream && !a.OwnsMachine() {
		if upstream, err = e.allowedUpstream(upstream); err != nil {
			return k, "", err
		}
	}
	if a.Admin {
		if a, err = e.Named(ctx, a, agent); err != nil {
			return k, "", err
		}
	}
	return e.MintKey(ctx, a, upstream)
}

func (e *Engine) allowedUpstream(upstream string) (string, error) {
	root, err := config.APIRoot(upstream)
	if err != nil {
		return "", memory.Refuse(memory.InvalidBody, "the upstream must be an http or https URL, with no credentials or query")
	}
	settings, _ := e.Settings.For("")
	if u := settings.Upstreams; root != u.Anthropic && root != u.OpenAI && !slices.Contains(u.Allow, root) {
		return "", memory.Refuse(memory.Forbidden, "the upstream %s is neither the server's own nor in its upstreams.allow", root)
	}
	return root, nil
}
