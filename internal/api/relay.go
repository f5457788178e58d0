package api

import "github.com/lore/lore/client"

func (c *call) relayed(in client.RelayQuery) (client.RelayPage, error) {
	records, length, err := c.Engine.Relayed(c.ctx, c.actor, c.param, in.After)
	return client.RelayPage{Records: records, Length: length}, err
}

func (c *call) relay(in client.RelayRecord) (none, error) {
	return none{}, c.Engine.Relay(c.ctx, c.actor, c.param, in.Position, in.Data)
}
