package store

import (
	"context"
	"errors"
	"time"

	"github.com/lore/lore/internal/memory"
)

// An Embedding is how far one model's vectors have come in a project.
type Embedding struct {
	Project, Model string
	// Facts is a revision, Notes the num of an observation, and Prose and Output the seqs
	// of a message and of a tool's call or result.
	Facts, Notes, Prose, Output int64
	// Shown is the revision up to which facts are found by their vectors. It moves only with
	// Prose, which packs report, so that a pack does not change while its figures stand.
	Shown int64
	// Ends is how far each can go now.
	Ends struct{ Revision, Notes, Seq int64 }

	version int64
}

// Behind reports whether there may be anything left to do.
func (e Embedding) Behind() bool {
	return e.Facts < e.Ends.Revision || e.Notes < e.Ends.Notes || min(e.Prose, e.Output) < e.Ends.Seq
}

// Embedding returns where a model stands in a project.
func (v View) Embedding(ctx context.Context, project, model string) (Embedding, error) {
	e, err := one(ctx, v, func(e *Embedding) []any {
		return []any{&e.version, &e.Facts, &e.Notes, &e.Prose, &e.Output, &e.Shown, &e.Ends.Revision, &e.Ends.Seq, &e.Ends.Notes}
	}, `SELECT coalesce(m.version, 0), coalesce(m.facts, 0), coalesce(m.notes, 0), coalesce(m.prose, 0), coalesce(m.output, 0), coalesce(m.shown, 0),
			p.revision, p.extracted_seq, coalesce((SELECT max(num) FROM observations WHERE project_id = $1), 0)
		FROM projects p LEFT JOIN embeddings m ON m.project_id = p.id AND m.model = $2 WHERE p.id = $1`, tenant(project), model)
	if e.Project, e.Model = project, model; errors.Is(err, memory.ErrNotFound) {
		err = nil
	}
	return e, err
}

// VectorWidth returns how many dimensions a model's oldest vector of facts or events has in a project, or 0.
func (v View) VectorWidth(ctx context.Context, project, model string) (int, error) {
	oldest := func(source Source) string {
		return `(SELECT length(code) FROM vectors WHERE project_id = $1 AND model = $2 AND source = '` + string(source) + `' ORDER BY num LIMIT 1)`
	}
	return one(ctx, v, value[int], `SELECT coalesce(`+oldest(Facts)+`, `+oldest(Events)+`, 0)`, tenant(project), model)
}

// A Text is something to be embedded. At is its place in the order of the work.
type Text struct {
	Ref, At int64
	Text    string
}

func textFields(t *Text) []any { return []any{&t.Ref, &t.At, &t.Text} }

// Only the start of a text is read, in characters.
const maxEmbedded = 8000

// FactsToEmbed lists the next live facts.
func (v View) FactsToEmbed(ctx context.Context, e Embedding, limit int) (texts []Text, err error) {
	type row struct {
		Text
		statement memory.Statement
	}
	return texts, each(ctx, v, func(r *row) []any { return []any{&r.Ref, &r.At, &r.statement.Title, &r.statement.Content} },
		func(r row) { texts = append(texts, Text{r.Ref, r.At, r.statement.Text()}) }, `
		SELECT num, revision, title, substr(content, 1, $5) FROM facts INDEXED BY facts_by_revision
		WHERE project_id = $1 AND revision > $2 AND revision <= $3 AND status = 'live' ORDER BY revision LIMIT $4`,
		tenant(e.Project), e.Facts, e.Ends.Revision, limit, maxEmbedded)
}

// NotesToEmbed lists the next observations that have no vectors.
func (v View) NotesToEmbed(ctx context.Context, e Embedding, limit int) ([]Text, error) {
	return all(ctx, v, textFields, `SELECT o.num, o.num, substr(o.text, 1, $6) FROM observations o WHERE o.project_id = $1 AND o.num > $2 AND o.num <= $3
		AND NOT EXISTS (SELECT 1 FROM vectors x INDEXED BY vectors_by_ref WHERE x.ref = o.num AND x.source = 'observations' AND +x.model = $4) ORDER BY o.num LIMIT $5`,
		tenant(e.Project), e.Notes, e.Ends.Notes, e.Model, limit, maxEmbedded)
}

// ProseToEmbed lists the next messages.
func (v View) ProseToEmbed(ctx context.Context, e Embedding, limit int) ([]Text, error) {
	return v.eventsToEmbed(ctx, e, `e.kind = 'message'`, e.Prose, limit)
}

// OutputToEmbed lists the next calls and results of tools.
func (v View) OutputToEmbed(ctx context.Context, e Embedding, limit int) ([]Text, error) {
	return v.eventsToEmbed(ctx, e, `e.kind <> 'message'`, e.Output, limit)
}

func (v View) eventsToEmbed(ctx context.Context, e Embedding, kinds string, after int64, limit int) (texts []Text, err error) {
	type row struct {
		Text
		event memory.Event
	}
	return texts, each(ctx, v, func(r *row) []any { return []any{&r.Ref, &r.At, (*string)(&r.event.Kind), &r.event.Text} },
		func(r row) { texts = append(texts, Text{r.Ref, r.At, r.event.Plain()}) }, `
		SELECT e.num, e.seq, e.kind, substr(e.text, 1, $5) FROM events e
		WHERE e.project_id = $1 AND e.seq > $2 AND e.seq <= $3 AND `+isSought+` AND `+kinds+` ORDER BY e.seq LIMIT $4`,
		tenant(e.Project), after, e.Ends.Seq, limit, maxEmbedded)
}

// A Passage is the vector of the part of a text that starts at some byte.
type Passage struct {
	Ref    int64
	Start  int
	Vector memory.Vector
}

// Embed stores passages together with the checkpoints that e now has. It reports false, and
// stores nothing, if another process got there first or a text has changed since e was read.
// The first call for a model only makes that possible to tell.
func (tx *Tx) Embed(ctx context.Context, e Embedding, source Source, passages []Passage) (bool, error) {
	if e.version == 0 {
		return false, tx.exec(ctx, `INSERT INTO embeddings VALUES ($1, $2, 1, 0, 0, 0, 0, 0, $3) ON CONFLICT DO NOTHING`, e.Project, e.Model, timeColumn(&tx.now))
	}
	moved, err := all(ctx, tx.View, value[string], `
		UPDATE embeddings SET version = version + 1, facts = $4, notes = $5, prose = $6, output = $7, shown = $8, used_at = $9
		WHERE project_id = $1 AND model = $2 AND version = $3 RETURNING model`,
		e.Project, e.Model, e.version, e.Facts, e.Notes, e.Prose, e.Output, e.Shown, timeColumn(&tx.now))
	server, _ := tx.dialect.(*postgres)
	for i := 0; err == nil && len(moved) == 1 && i < len(passages); i++ {
		p := passages[i]
		a := args{e.Project, e.Model, string(source), p.Ref, p.Start, codeOf(p.Vector)}
		columns, values := `project_id, model, source, ref, start, code`, `$1, $2, $3, $4, $5, $6`
		if server != nil && server.pgvector != "" {
			columns, values = columns+`, embedding`, values+`, `+a.add(halfvec(p.Vector))
		}
		err = tx.exec(ctx, `INSERT INTO vectors (`+columns+`) VALUES (`+values+`)`, a...)
	}
	return len(moved) == 1, err
}

// Begun reports whether Embed has been called for the model in the project.
func (e Embedding) Begun() bool { return e.version > 0 }

// unembed removes the vectors of the rows that a query over the project ($1) and an id ($2) gives.
func (tx *Tx) unembed(ctx context.Context, project string, source Source, id string) error {
	return tx.exec(ctx, `DELETE FROM vectors INDEXED BY vectors_by_ref WHERE source = '`+string(source)+`'
		AND ref IN (SELECT t.num FROM `+string(source)+` t WHERE +t.project_id = $1 AND t.id = $2)`, project, id)
}

// disturbEmbedding voids the vectors that are being made, and has the observations gone over again.
func (tx *Tx) disturbEmbedding(ctx context.Context, project string) error {
	return tx.exec(ctx, `UPDATE embeddings SET version = version + 1, notes = 0 WHERE project_id = $1`, project)
}

// EmbeddedSections lists the sections that have vectors.
func (v View) EmbeddedSections(ctx context.Context, project, model string) ([]int64, error) {
	return all(ctx, v, value[int64], `SELECT DISTINCT ref FROM vectors WHERE project_id = $1 AND model = $2 AND source = 'sections'`, tenant(project), model)
}

// DropSections removes the vectors of sections.
func (tx *Tx) DropSections(ctx context.Context, project string, refs []int64) error {
	a := args{project}
	return tx.exec(ctx, `DELETE FROM vectors WHERE project_id = $1 AND source = 'sections' AND `+among(&a, "ref", refs), a...)
}

// DropModels removes the vectors of every model but one that has not been used since some time.
func (tx *Tx) DropModels(ctx context.Context, project, but string, since time.Time) error {
	models, err := all(ctx, tx.View, value[string], `SELECT model FROM embeddings WHERE project_id = $1 AND model <> $2 AND used_at < $3`, project, but, timeColumn(&since))
	for _, model := range models {
		err = errors.Join(err, tx.countErasure(ctx, project),
			tx.exec(ctx, `DELETE FROM vectors WHERE project_id = $1 AND model = $2`, project, model),
			tx.exec(ctx, `DELETE FROM embeddings WHERE project_id = $1 AND model = $2`, project, model))
	}
	return err
}
