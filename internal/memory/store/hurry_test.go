package store

import (
	"context"
	"os"
	"path/filepath"
	"testing"
)

func TestWritesAreDurableAgainAfterAHurry(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "lore.db"))
	must(err)
	defer s.Close()
	state := func() (level int, logged int64) {
		must(s.Write(t.Context(), "", func(ctx context.Context, tx *Tx) (err error) {
			level, err = one(ctx, tx.View, value[int], `SELECT synchronous FROM pragma_synchronous`)
			return err
		}))
		wal, err := os.Stat(s.Path + "-wal")
		must(err)
		return level, wal.Size()
	}
	const normal, full = 1, 2
	settle, err := s.Hurry(t.Context())
	must(err)
	hurried, before := state()
	must(settle())
	if settled, after := state(); hurried != normal || settled != full || after <= before {
		t.Errorf("synchronous was %d and then %d, and settling logged %d bytes", hurried, settled, after-before)
	}
}

func TestOnlyParametersInOrderLoseTheirNames(t *testing.T) {
	for text, want := range map[string]string{
		"VALUES ($1, $2)": "VALUES (?, ?)", "$2 < $1": "$2 < $1", "$1, $2, $1": "$1, $2, $1", "$1 ->> '$.a'": "$1 ->> '$.a'", "$10": "$10",
	} {
		if got := unnamed(text); got != want {
			t.Errorf("unnamed(%q) = %q, want %q", text, got, want)
		}
	}
}
