package store

import "context"

// RelayLength returns how many records a relayed log has.
func (v View) RelayLength(ctx context.Context, project, log string) (int64, error) {
	return one(ctx, v, value[int64], `SELECT coalesce(max(place), 0) FROM relay_records WHERE project_id = $1 AND log = $2`, tenant(project), log)
}

// RelayRecords returns the next records of a log: one, if there is any, and as many more
// as start within maxBytes.
func (v View) RelayRecords(ctx context.Context, project, log string, after int64, limit, maxBytes int) ([]string, error) {
	return all(ctx, v, value[string], `
		SELECT r.data FROM (
			SELECT place, sum(size) OVER (ORDER BY place) - size AS start FROM relay_records WHERE project_id = $1 AND log = $2 AND place > $3 AND place <= $4
		) page CROSS JOIN relay_records r ON r.project_id = $1 AND r.log = $2 AND r.place = page.place WHERE page.start < CAST($5 AS BIGINT) ORDER BY r.place`,
		tenant(project), log, after, after+int64(limit), maxBytes)
}

// AddRelayRecord stores a record at a position that is free.
func (tx *Tx) AddRelayRecord(ctx context.Context, project, log string, position int64, data string) error {
	return tx.exec(ctx, `INSERT INTO relay_records VALUES ($1, $2, $3, $4, $5)`, project, log, position, len(data), data)
}
