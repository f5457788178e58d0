package store_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/servertest"
)

const project = "p"

var admin = memory.Reader{Project: project, Admin: true, Reviewer: true}

// TestMain lets a test run this binary as another process that opens a database.
func TestMain(m *testing.M) {
	path := os.Getenv("STORE_TEST_OPEN")
	if path == "" {
		os.Exit(m.Run())
	}
	s, err := store.Open(context.Background(), path)
	if err == nil {
		err = errors.Join(add(s, memory.Event{Text: "from another process"}), s.Close())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func openPostgres(t *testing.T, url string) *store.Store {
	t.Helper()
	s, err := store.OpenPostgres(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func onEachDatabase(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Run("sqlite", func(t *testing.T) { test(t, open(t, filepath.Join(t.TempDir(), "lore.db"))) })
	t.Run("postgres", func(t *testing.T) { test(t, openPostgres(t, servertest.OwnedDatabase(t))) })
}

func appendEvents(ctx context.Context, tx *store.Tx, events ...memory.Event) error {
	err := tx.PutProject(ctx, memory.Project{ID: project, Kind: memory.Shared}, nil)
	for i := range events {
		e := &events[i]
		e.Kind, e.Origin = memory.Message, memory.FromPerson
		if e.Trust == "" {
			e.Agent, e.Trust = "coder", memory.Normal
		}
		err = errors.Join(err, tx.Append(ctx, project, e))
	}
	return err
}

func add(s *store.Store, events ...memory.Event) error {
	return s.Write(context.Background(), project, func(ctx context.Context, tx *store.Tx) error { return appendEvents(ctx, tx, events...) })
}

func wantSeqs(t *testing.T, s *store.Store, n int) {
	t.Helper()
	events, err := s.Events(t.Context(), admin, store.EventFilter{})
	must(t, err)
	for i, e := range events {
		if e.Seq != int64(i+1) {
			t.Fatalf("event %d has seq %d", i+1, e.Seq)
		}
	}
	if len(events) != n {
		t.Errorf("%d events, want %d", len(events), n)
	}
}

func TestProcessesOpenOneNewDatabaseTogether(t *testing.T) {
	path := filepath.Join(t.TempDir(), "Jo Doe", "100% new?#", "lore.db")
	if runtime.GOOS == "windows" {
		path = filepath.Join(t.TempDir(), "Jo Doe", "lore.db")
	}
	var processes sync.WaitGroup
	for range 8 {
		processes.Go(func() {
			cmd := exec.Command(os.Args[0])
			cmd.Env = append(os.Environ(), "STORE_TEST_OPEN="+path)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	processes.Wait()
	wantSeqs(t, open(t, path), 8)
	for file, want := range map[string]os.FileMode{path: 0o600, path + "-wal": 0o600, filepath.Dir(path): 0o700} {
		if info, err := os.Stat(file); runtime.GOOS != "windows" && (err != nil || info.Mode().Perm() != want) {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
}

func TestWritesThatShareACommitFailAlone(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *store.Store) {
		var writers sync.WaitGroup
		for i := range 90 {
			writers.Go(func() {
				err := s.Write(t.Context(), project, func(ctx context.Context, tx *store.Tx) error {
					err := appendEvents(ctx, tx, memory.Event{Text: "a"}, memory.Event{Text: "b"})
					switch i % 3 {
					case 1:
						return errors.New("changed my mind")
					case 2:
						panic("a bug")
					}
					return err
				})
				if (err == nil) != (i%3 == 0) || errors.Is(err, store.ErrUnavailable) {
					t.Errorf("write %d: %v", i, err)
				}
			})
		}
		writers.Wait()
		wantSeqs(t, s, 60)
	})
}

// snapshot returns the files that make up a database.
func snapshot(path string) map[string][]byte {
	files := map[string][]byte{}
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if data, err := os.ReadFile(path + suffix); err == nil && len(data) > 0 {
			files[suffix] = data
		}
	}
	return files
}

func execSQL(t *testing.T, path, text string) *sql.DB {
	db, err := sql.Open("sqlite", path)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	_, err = db.Exec(text)
	must(t, err)
	return db
}

func TestAnotherProgramsFileIsNeverChanged(t *testing.T) {
	for name, create := range map[string]func(path string){
		"a database": func(path string) { execSQL(t, path, "CREATE TABLE schema_version (version)").Close() },
		"one in use": func(path string) { execSQL(t, path, "PRAGMA journal_mode = WAL; CREATE TABLE projects (id)") },
		"text":       func(path string) { must(t, os.WriteFile(path, bytes.Repeat([]byte("notes\n"), 100), 0o600)) },
	} {
		path := filepath.Join(t.TempDir(), "lore.db")
		create(path)
		before := snapshot(path)
		s := open(t, path)
		must(t, add(s, memory.Event{Text: "mine"}))
		if s.Foreign != path || filepath.Base(s.Path) != "lore.2.db" || !cmp.Equal(before, snapshot(path)) {
			t.Errorf("%s: uses %s, or changed the file", name, s.Path)
		}
		if name != "one in use" {
			must(t, os.Remove(path))
			wantSeqs(t, open(t, path), 1)
		}
	}
}

func TestANewerLoresDatabaseIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lore.db")
	s, err := store.Open(t.Context(), path)
	must(t, errors.Join(err, s.Close()))
	execSQL(t, path, "INSERT INTO migrations (version_id, is_applied) VALUES (9999, 1)").Close()
	before := snapshot(path)
	if _, err := store.Open(t.Context(), path); !errors.Is(err, store.ErrNewer) || !cmp.Equal(before, snapshot(path)) {
		t.Errorf("got %v, or changed the file", err)
	}
}

func TestAnyTextIsStored(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *store.Store) {
		must(t, add(s, memory.Event{Text: "a\x00␀␛␛␀b\xffc'); DROP TABLE events; --"}))
		events, err := s.Events(t.Context(), admin, store.EventFilter{})
		if must(t, err); events[0].Text != "a\x00␀␛␛␀b\uFFFDc'); DROP TABLE events; --" {
			t.Errorf("got %q", events[0].Text)
		}
	})
}
