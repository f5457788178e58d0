package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/lore/lore/internal/memory"
)

func keyHash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// AddKey stores a key under the hash of its secret.
func (tx *Tx) AddKey(ctx context.Context, k memory.Key, secret string) error {
	return tx.exec(ctx, `INSERT INTO keys (id, hash, project_id, agent, upstream, dir, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		k.ID, keyHash(secret), k.ProjectID, k.Agent, k.Upstream, k.Dir, timeColumn(&tx.now))
}

// Key returns the key with the given secret, unless it was revoked.
func (v View) Key(ctx context.Context, secret string) (memory.Key, error) {
	return one(ctx, v, func(k *memory.Key) []any { return []any{&k.ID, &k.ProjectID, &k.Agent, &k.Upstream, &k.Dir, &k.Used} },
		`SELECT id, project_id, agent, upstream, dir, used_at IS NOT NULL FROM keys WHERE hash = $1 AND revoked_at IS NULL`, keyHash(secret))
}

// MarkKeyUsed notes a key's first use.
func (tx *Tx) MarkKeyUsed(ctx context.Context, id string) error {
	return tx.exec(ctx, `UPDATE keys SET used_at = $2 WHERE id = $1 AND used_at IS NULL`, id, timeColumn(&tx.now))
}

// RevokeKey ends a key's life.
func (tx *Tx) RevokeKey(ctx context.Context, id string) error {
	return tx.exec(ctx, `UPDATE keys SET revoked_at = $2 WHERE id = $1 AND revoked_at IS NULL`, id, timeColumn(&tx.now))
}
