package store

import "context"

// OpenTables are those without row-level security.
var OpenTables = openTables

// Strings runs any query as the store runs its own, with the given tenants.
func (v View) Strings(ctx context.Context, text string, tenants ...string) ([]string, error) {
	var a args
	for _, id := range tenants {
		text += ` AND ` + a.add(tenant(id)) + ` <> ''`
	}
	return all(ctx, v, value[string], text, append(a, sought(`!'-'`))...)
}

// Exec runs any statement as the store runs its own.
func (tx *Tx) Exec(ctx context.Context, text string) error { return tx.exec(ctx, text) }

// FreezeLeases stops a Postgres store's heartbeat, as freezing its process would.
func (s *Store) FreezeLeases() (thaw func()) {
	mu := &s.dialect.(*postgres).mu
	mu.Lock()
	return mu.Unlock
}
