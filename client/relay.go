package client

import (
	"context"
	"net/http"
)

// A RelayRecord is one record of a team's log. The relay cannot read it.
type RelayRecord struct {
	Position int64  `json:"position" minimum:"1" doc:"The log's length plus one. Any other is a version_conflict."`
	Data     string `json:"data" minLength:"4" contentEncoding:"base64" doc:"At most 768 KiB, in base64."`
}

// A RelayQuery chooses the records after a position.
type RelayQuery struct {
	After int64 `query:"after" minimum:"0"`
}

// A RelayPage is the next records of a log, in order.
type RelayPage struct {
	Records []string `json:"records" doc:"In base64."`
	Length  int64    `json:"length" doc:"Of the whole log. One that was never written to has 0."`
}

// Relayed reads a log that the server keeps for a team.
func (c *Client) Relayed(ctx context.Context, log string, q RelayQuery) (RelayPage, error) {
	return get[RelayPage](ctx, c, "/v1/relay/"+segment(log), q)
}

// Relay appends to such a log. If another record came first, it returns ErrVersionConflict.
func (c *Client) Relay(ctx context.Context, log string, r RelayRecord) error {
	_, err := send[struct{}](ctx, c, http.MethodPost, "/v1/relay/"+segment(log), r)
	return err
}
