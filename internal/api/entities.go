package api

import (
	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/memory/entity"
)

func (c *call) entities(in client.Newest) (client.Items[client.Entity], error) {
	entities, err := c.Engine.Entities(c.ctx, c.actor, int(*in.Limit))
	return items(entities, func(e entity.Entity) client.Entity {
		return client.Entity{ID: e.ID, Names: e.Names, Related: append([]string{}, e.Related...), Links: each(e.Links, func(l entity.Link) client.Link {
			return client.Link{Subject: l.Subject, Relation: string(l.Relation), Object: l.Object, SourceID: l.Source.ID}
		})}
	}), err
}
