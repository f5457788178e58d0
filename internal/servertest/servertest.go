// Package servertest runs real PostgreSQL and Valkey servers for tests and
// benchmarks. They listen on loopback and ask for no password. They end with the
// process that started them, however it ends, and their data is removed.
//
// The programs are those in the folder LORE_TEST_SERVERS, else in the repository's
// .tools/servers/bin, else on PATH. A test that needs a missing one is skipped.
package servertest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Valkey starts a server for one test. It keeps nothing over a restart unless the
// test sends SAVE.
func Valkey(t testing.TB) *Server {
	t.Helper()
	s, err := StartValkey("")
	require(t, err)
	t.Cleanup(s.Stop)
	return s
}

// Postgres starts a server for one test. Its commits outlast [Server.Kill], though
// not a power cut. A test that does not disturb the server is quicker with [Database].
func Postgres(t testing.TB) *Server {
	t.Helper()
	s, err := startQuickPostgres()
	require(t, err)
	t.Cleanup(s.Stop)
	return s
}

var (
	sharedPostgres = sync.OnceValues(startQuickPostgres)
	databases      atomic.Int64
)

// Database returns the superuser's URL of a new, empty database, which is dropped
// when the test ends. All tests of a binary share its server, and so its roles.
func Database(t testing.TB) string {
	t.Helper()
	return newDatabase(t).String()
}

// OwnedDatabase is like [Database], but the URL is that of a new role that owns the
// database and has none of SUPERUSER, CREATEROLE and CREATEDB.
func OwnedDatabase(t testing.TB) string {
	t.Helper()
	u := newDatabase(t)
	name := u.Path[1:]
	require(t, execShared(fmt.Sprintf("CREATE ROLE %[1]s_owner LOGIN; ALTER DATABASE %[1]s OWNER TO %[1]s_owner", name)))
	u.User = url.User(name + "_owner")
	return u.String()
}

func newDatabase(t testing.TB) *url.URL {
	t.Helper()
	s, err := sharedPostgres()
	require(t, err)
	name := fmt.Sprintf("test_%d", databases.Add(1))
	require(t, execShared("CREATE DATABASE "+name))
	t.Cleanup(func() {
		if err := execShared("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Error(err)
		}
	})
	u, err := url.Parse(s.URL)
	require(t, err)
	u.Path = "/" + name
	return u
}

// execShared runs SQL as the superuser of the shared server.
func execShared(sql string) error {
	s, err := sharedPostgres()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, sql); err != nil {
		return fmt.Errorf("%s: %w", sql, err)
	}
	return nil
}

func require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}
