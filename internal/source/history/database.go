package history

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// A database is another program's SQLite file, which it may be using.
type database struct {
	db   *sql.DB
	tape *tape
}

// database calls read with a file that is opened read-only.
func (t *tape) database(path string, read func(database)) {
	params := url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(5000)"}}
	// Even to read, SQLite would leave a log and its index beside a file that has none.
	if missing(path+"-wal") && missing(path+"-journal") {
		params.Set("immutable", "1")
	}
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: params.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		t.fail(err)
		return
	}
	defer db.Close()
	read(database{db, t})
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// database calls read if the file is a database with the given tables.
func (f file) database(ctx context.Context, tables []string, read func(database)) error {
	if ok, err := f.startsWith("SQLite format 3"); !ok {
		return err
	}
	t := new(tape)
	t.database(f.path, func(d database) {
		for _, table := range tables {
			if !d.has(ctx, table) {
				return
			}
		}
		read(d)
	})
	return t.err
}

// has reports whether there is a table or a view of that name.
func (d database) has(ctx context.Context, table string) bool {
	return d.exists(ctx, `SELECT 1 FROM sqlite_schema WHERE name = $1`, table)
}

func (d database) hasColumn(ctx context.Context, table, column string) bool {
	return d.exists(ctx, `SELECT 1 FROM pragma_table_info($1) WHERE name = $2`, table, column)
}

func (d database) exists(ctx context.Context, query string, args ...any) bool {
	for range d.rows(ctx, query, args, new(int)) {
		return true
	}
	return false
}

// rows scans each row of a query into the fields, and then yields. A row whose
// values do not fit them is skipped.
func (d database) rows(ctx context.Context, query string, args []any, fields ...any) iter.Seq[struct{}] {
	return func(yield func(struct{}) bool) {
		rows, err := d.db.QueryContext(ctx, query, args...)
		if err != nil {
			d.tape.fail(err)
			return
		}
		defer rows.Close()
		for d.tape.err == nil && rows.Next() {
			if rows.Scan(fields...) != nil {
				d.tape.Skipped++
			} else if !yield(struct{}{}) {
				return
			}
		}
		d.tape.fail(rows.Err())
	}
}

// bounded selects a text column, or NULL, which no string takes, where it is too large.
func bounded(column string) string {
	return `CASE WHEN octet_length(` + column + `) <= ` + strconv.Itoa(maxRecord) + ` THEN ` + column + ` END`
}
