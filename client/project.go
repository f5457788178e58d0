package client

import (
	"context"
	"time"
)

// A Project owns a log, and all that derives from it.
type Project struct {
	ID           string    `json:"id"`
	Name         string    `json:"name"`
	Kind         string    `json:"kind" enum:"shared,personal,unassigned"`
	GitRemote    string    `json:"git_remote,omitzero"`
	Path         string    `json:"path,omitzero" doc:"Only for a caller on the server's machine."`
	CreatedAt    time.Time `json:"created_at"`
	LastSeq      int64     `json:"last_seq"`
	ExtractedSeq int64     `json:"extracted_seq"`
	IndexedSeq   int64     `json:"indexed_seq"`
}

// Counts is an amount of memory.
type Counts struct {
	Knowledge     int `json:"knowledge"`
	Sessions      int `json:"sessions"`
	Messages      int `json:"messages"`
	Distillations int `json:"distillations"`
}

// An Inventory is a project, and how much of it the caller can see.
type Inventory struct {
	Project
	Counts
}

// An Overview is the caller's project, and the settings that apply to it.
type Overview struct {
	Project Project `json:"project"`
	Counts
	UnassignedSessions int    `json:"unassigned_sessions" doc:"Those whose project is unknown. Only the machine's owner is told."`
	Version            string `json:"version" doc:"The server's."`
	Mode               string `json:"mode" enum:"full,observe,off"`
	Compacts           bool   `json:"compacts" doc:"Lore shortens long conversations, so a client need not."`
	WorkerModel        string `json:"worker_model,omitzero"`
}

// Overview returns the caller's project.
func (c *Client) Overview(ctx context.Context) (Overview, error) {
	return get[Overview](ctx, c, "/v1/project", nil)
}

// Projects returns every project to the machine's owner, and to a key its own.
func (c *Client) Projects(ctx context.Context, limit int) ([]Inventory, error) {
	return newest[Inventory](ctx, c, "/v1/data/projects", limit)
}
