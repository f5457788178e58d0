package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lore/lore/internal/memory"
)

// Lore analyses text itself, so vectors and queries are written out as literals, and
// Postgres parses no text. A text that one vector cannot hold takes several rows.
const (
	maxPosition = 16000 // of 16,383
	maxRepeats  = 255   // of a lexeme in a vector
	maxLexeme   = 256   // bytes, of 2,046
	maxVector   = 512 << 10
	// overlap is how many terms a row repeats of the one before, and so the longest
	// phrase that is found wherever it lies.
	overlap = 64
)

// sought is a tsquery, as an argument that no placeholder stands for. Under row-level
// security Postgres uses a text index only for a match that is part of the policy, so
// the search tables show just the rows that match it.
type sought string

// Marks are lexemes that no term can be.
const splitMark = `'+'` // the text has other rows

func projectMark(project string) string { return `'@` + memory.HashOf(project).Handle() + `'` }

// lexemes splits terms as SQLite's ascii tokenizer does. What is left needs no escaping.
func lexemes(terms string) []string {
	words := strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case r >= utf8.RuneSelf:
			return r
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return ' '
	}, terms))
	for i, word := range words {
		if len(word) > maxLexeme {
			words[i] = strings.ToValidUTF8(word[:maxLexeme], "")
		}
	}
	return words
}

// vector returns the tsvector of as many of the words as fit, and how many those are.
func vector(words []string) (text []byte, n int) {
	repeats := map[string]int{}
	for ; n < min(len(words), maxPosition) && len(text) < maxVector && repeats[words[n]] < maxRepeats; n++ {
		repeats[words[n]]++
		text = append(append(append(text, '\''), words[n]...), '\'', ':')
		text = append(strconv.AppendInt(text, int64(n+1), 10), ' ')
	}
	return text, n
}

func (*postgres) index(ctx context.Context, tx *Tx, table, id, terms string) error {
	words := lexemes(terms)
	for part, start := 0, 0; start < len(words); part++ {
		text, n := vector(words[start:])
		if text = append(text, projectMark(tx.project)...); n < len(words) {
			text = append(text, " "+splitMark...)
		}
		err := tx.exec(ctx, `INSERT INTO `+table+`_search (num, part, project_id, length, terms) SELECT num, $2, project_id, $3, $4 FROM `+table+` WHERE id = $1`,
			id, part, len(words), string(text))
		if err != nil || start+n == len(words) {
			return err
		}
		start += n - overlap
	}
	return nil
}

func (*postgres) unindex(ctx context.Context, tx *Tx, table, id string) error {
	const anything = sought(`!'-'`)
	return tx.exec(ctx, `DELETE FROM `+table+`_search WHERE num = (SELECT num FROM `+table+` WHERE id = $1)`, id, anything)
}

// ranking scores by BM25, with the statistics of the rows that match and may be read.
func (*postgres) ranking(a *args, project string, s Search, table, t, where string) (string, args) {
	words := lexemes(strings.Join(s.Terms, " "))
	distinct := slices.Compact(slices.Sorted(slices.Values(words)))
	join := func(words []string, operator string) string {
		return `('` + strings.Join(words, `' `+operator+` '`) + `')`
	}
	query, needed := join(distinct, "|"), len(distinct)
	switch {
	case len(words) == 0:
		query, distinct = `'-'`, []string{"-"}
	case s.Need == Phrase:
		query, needed = join(words, "<->"), 1
	case s.Need == AllTerms:
		query = `(` + join(distinct, "&") + ` | ` + splitMark + ` & ` + query + `)`
	default:
		needed = 1
	}
	if also := lexemes(strings.Join(s.Also, " ")); len(also) > 0 {
		query, distinct = query+` & `+join(also, "|"), append(distinct, also...)
	}
	size := `SELECT count(*) FROM observations WHERE project_id = `
	if table == "events" {
		size = `SELECT last_seq FROM projects WHERE id = `
	}
	return fmt.Sprintf(`WITH hits AS MATERIALIZED (
			SELECT num, length, ts_filter(setweight(terms, 'A', (SELECT %[4]s::text[])), '{a}') AS terms FROM %[1]s_search
		), counts AS (
			SELECT h.num, h.length, u.lexeme, sum(cardinality(u.positions))::float8 AS repeats
			FROM hits h, LATERAL (SELECT FROM %[1]s %[2]s WHERE %[2]s.num = h.num AND %[3]s OFFSET 0) seen, unnest(h.terms) u GROUP BY h.num, h.length, u.lexeme
		), weights AS (
			SELECT num, ln(1 + (%[5]s)::float8 / count(*) OVER (PARTITION BY lexeme)) * repeats / (repeats + 0.3 + 0.9 * length::float8 / avg(length::float8) OVER ()) AS weight FROM counts
		)
		SELECT num, -sum(weight) AS score FROM weights GROUP BY num HAVING count(*) >= %[6]s`,
		table, t, strings.Replace(where, t+".project_id", "+"+t+".project_id", 1), a.add(arrayOf(distinct)), size+a.add(project), a.add(needed),
	), args{sought(projectMark(project) + ` & ` + query)}
}
