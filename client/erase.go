package client

import (
	"context"
	"net/http"
)

// A Part is a share of a project's memory.
type Part string

// The parts.
const (
	KnowledgePart    Part = "knowledge"
	SessionPart      Part = "sessions" // with their distillations, and the facts learned only there
	DistillationPart Part = "distillations"
	Everything       Part = "everything" // only for Clear
)

// A Clearing says what Clear erases.
type Clearing struct {
	Parts       []Part `json:"parts" enum:"knowledge,sessions,distillations,everything" minItems:"1" uniqueItems:"true"`
	AllProjects bool   `json:"all_projects,omitzero" doc:"For the owner of the server's machine."`
}

// An Erasure says how much went.
type Erasure struct {
	Erased Counts `json:"erased"`
}

// Erase erases one thing in a part, and what derives from it alone. It is for an admin.
func (c *Client) Erase(ctx context.Context, part Part, id string) (Erasure, error) {
	return send[Erasure](ctx, c, http.MethodDelete, "/v1/data/"+segment(string(part))+"/"+segment(id), nil)
}

// Clear erases whole parts. It is for an admin.
func (c *Client) Clear(ctx context.Context, what Clearing) (Erasure, error) {
	return send[Erasure](ctx, c, http.MethodPost, "/v1/data/clear", what)
}
