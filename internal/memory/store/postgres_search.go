package store

import (
	"context"
	"fmt"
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

// projectMark is a lexeme that no term can be.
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

func (*postgres) index(ctx context.Context, tx *Tx, source Source, id, terms string) error {
	words := lexemes(terms)
	for part, start := 0, 0; start < len(words); part++ {
		text, n := vector(words[start:])
		text = append(text, projectMark(tx.project)...)
		err := tx.exec(ctx, fmt.Sprintf(`INSERT INTO %[1]s_search (num, part, project_id, terms) SELECT num, $2, project_id, $3 FROM %[1]s WHERE id = $1`, source), id, part, string(text))
		if err != nil || start+n == len(words) {
			return err
		}
		start += n - overlap
	}
	return nil
}

func (*postgres) unindex(ctx context.Context, tx *Tx, source Source, where, arg string) error {
	const anything = sought(`!'-'`)
	return tx.exec(ctx, fmt.Sprintf(`DELETE FROM %[1]s_search WHERE num = ANY (ARRAY(SELECT num FROM %[1]s WHERE %[2]s))`, source, where), arg, anything)
}

func (*postgres) matching(a *args, project string, source Source, m match) (string, args) {
	join := func(terms []string, operator string) string {
		words := lexemes(strings.Join(terms, " "))
		if len(words) == 0 {
			return `'-'`
		}
		return `('` + strings.Join(words, `' `+operator+` '`) + `')`
	}
	query := projectMark(project) + ` & ` + join(m.phrase, "<->")
	if len(m.anyOf) > 0 {
		query += ` & ` + join(m.anyOf, "|")
	}
	// The sum keeps the primary key out of the plan, which would have every row tried.
	return fmt.Sprintf(`SELECT DISTINCT num + 0 AS num FROM %s_search WHERE num + 0 > %s AND project_id = %s`, source, a.add(m.after), a.add(tenant(project))), args{sought(query)}
}
