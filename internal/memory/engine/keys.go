package engine

import (
	"context"
	"crypto/rand"
	"encoding/base64"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// KeyPrefix starts every credential of Lore's own.
const KeyPrefix = "lore_sk_"

// NewSecret returns a new credential.
func NewSecret() string {
	var random [32]byte
	rand.Read(random[:])
	return KeyPrefix + base64.RawURLEncoding.EncodeToString(random[:])
}

// MintKey returns the secret of a new key, which acts as the actor and sends its
// requests to upstream.
func (e *Engine) MintKey(ctx context.Context, a Actor, upstream string) (string, error) {
	secret := NewSecret()
	return secret, e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		return tx.AddKey(ctx, memory.Key{ID: memory.NewID(), ProjectID: a.Project.ID, Agent: a.Agent, Upstream: upstream, Dir: a.Dir}, secret)
	})
}

// KeyUsed notes, behind the caller, that a request came with a key.
func (e *Engine) KeyUsed(k memory.Key) {
	if !k.Used {
		e.Defer(func(ctx context.Context) error {
			return e.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.MarkKeyUsed(ctx, k.ID) })
		})
	}
}

// RevokeKey revokes a key and returns it as it was.
func (e *Engine) RevokeKey(ctx context.Context, secret string) (k memory.Key, err error) {
	err = e.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		if k, err = tx.Key(ctx, secret); err != nil {
			return err
		}
		return tx.RevokeKey(ctx, k.ID)
	})
	return k, err
}
