package store_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/servertest"
)

func TestAChangeOfRightsHoldsAtOnceInAnotherProcess(t *testing.T) {
	for name, opener := range map[string]func(*testing.T) func() *store.Store{
		"sqlite": func(t *testing.T) func() *store.Store {
			path := filepath.Join(t.TempDir(), "lore.db")
			return func() *store.Store { return open(t, path) }
		},
		"postgres": func(t *testing.T) func() *store.Store {
			url := servertest.Database(t)
			return func() *store.Store { return openPostgres(t, url) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, connect := t.Context(), opener(t)
			admin, node := connect(), connect()
			change := func(fn func(context.Context, *store.Tx) error) { must(t, admin.Write(ctx, project, fn)) }
			must(t, add(admin, memory.Event{Text: "first"}))
			if keyed, err := node.Keyed(ctx); keyed || err != nil {
				t.Fatal(keyed, err)
			}
			key := memory.Key{ID: "k", ProjectID: project, Role: memory.AgentRole, Agent: "coder"}
			change(func(ctx context.Context, tx *store.Tx) error {
				_, err := tx.Admit(ctx, project, "coder", memory.Quarantine)
				return errors.Join(err, tx.AddKey(ctx, &key, "secret"))
			})
			if keyed, err := node.Keyed(ctx); !keyed || err != nil {
				t.Fatal(keyed, err)
			}

			// Other requests keep a lookup under way, whose answer is out of date.
			busy, stop := context.WithCancel(ctx)
			var others sync.WaitGroup
			defer others.Wait()
			defer stop()
			others.Go(func() {
				for busy.Err() == nil {
					node.Holder(ctx, "secret")
				}
			})
			for i := range 10 {
				trust, rule := []memory.Trust{memory.Normal, memory.Quarantine}[i%2], fmt.Sprint("agent", i)
				change(func(ctx context.Context, tx *store.Tx) error {
					_, err := tx.SetTrust(ctx, project, "coder", trust)
					return err
				})
				if s, err := node.Standing(ctx, project, "coder"); err != nil || s.Trust != trust {
					t.Fatal(s, err)
				}
				change(func(ctx context.Context, tx *store.Tx) error {
					return tx.PutPolicy(ctx, project, memory.Policy{Access: []memory.AccessRule{{Agent: rule}}})
				})
				if h, err := node.Holder(ctx, "secret"); err != nil || h.Policy.Access[0].Agent != rule {
					t.Fatal(h, err)
				}
			}
			change(func(ctx context.Context, tx *store.Tx) error { return tx.RevokeKey(ctx, key) })
			if _, err := node.Holder(ctx, "secret"); !errors.Is(err, memory.ErrNotFound) {
				t.Errorf("after it was revoked: %v", err)
			}
		})
	}
}
