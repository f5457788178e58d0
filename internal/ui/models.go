package ui

import (
	"slices"

	"github.com/lore/lore/internal/local"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/route"
	"github.com/lore/lore/internal/memory"
)

type modelsPage struct {
	local.Status
	Installed bool
	Routes    []routeCount
	Answered  int
}

type routeCount struct {
	Name, Meaning string
	Count         int
}

func (v *visit) models() error {
	if !v.actor.OwnsMachine() {
		return memory.Refuse(memory.Forbidden, "only the owner of the server's machine may see its models")
	}
	p := modelsPage{Status: v.Local.Status()}
	p.Installed = slices.ContainsFunc(p.Models, func(m llama.ModelStatus) bool { return m.State != llama.Missing })
	p.Routes = []routeCount{
		{"Primary", "the large model", p.Counts.Routes[route.Primary]},
		{"Specialist", "the small model", p.Counts.Routes[route.Specialist]},
		{"Tool only", "worked out exactly, with no model", p.Counts.Routes[route.ToolOnly]},
	}
	for _, r := range p.Routes {
		p.Answered += r.Count
	}
	return v.render("models", "Local models", p)
}
