package ui

import (
	"cmp"

	"github.com/lore/lore/internal/memory"
)

type agentsPage struct {
	Agents listing[memory.Agent]
	Keys   listing[memory.Key]
	Audits listing[memory.Audit]
	// Open is set while this server needs no key.
	Open bool
}

func (v *visit) agents() error {
	agents, err1 := v.Engine.Agents(v.ctx, v.actor, v.paging("agents", 50))
	keys, err2 := v.Engine.Keys(v.ctx, v.actor, v.paging("keys", 50))
	audits, err3 := v.Engine.Audits(v.ctx, v.actor, v.paging("audits", 15))
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	_, closed := v.Holder(v.ctx, "")
	return v.render("agents", "Agents and keys", agentsPage{listed(v, "agents", agents), listed(v, "keys", keys), listed(v, "audits", audits), closed == nil})
}

func (v *visit) setTrust() error {
	if _, err := v.Engine.SetTrust(v.ctx, v.actor, v.field("agent"), memory.Trust(v.field("trust"))); err != nil {
		return err
	}
	return v.done("agents", "trust")
}

type keyPage struct {
	memory.Key
	Secret string
}

// createKey answers with the secret itself, which must not be in an address.
func (v *visit) createKey() error {
	agent := v.field("agent")
	if admin := v.field("role") == string(memory.AdminRole); admin != (agent == "") {
		return memory.Refuse(memory.InvalidAgentID, "an agent's key needs the agent's name, and an admin key takes none")
	}
	if v.secret == "" { // the first key closes the server, and must not lock its maker out
		if err := v.beginSession(v.OwnerKey); err != nil {
			return err
		}
	}
	k, secret, err := v.Engine.CreateKey(v.ctx, v.actor, agent, v.field("role") == "trusted")
	if err != nil {
		return err
	}
	return v.render("key", "New key", keyPage{k, secret})
}

func (v *visit) askToRevoke() error {
	k, err := v.Engine.Key(v.ctx, v.actor, v.id())
	if err != nil {
		return err
	}
	c := confirmation{Verb: "Revoke the key", Subject: "Key " + k.ID + ", of " + k.Agent, Back: "agents",
		Effects: []string{"Whoever holds it is refused from their next request on, and so is each `lore run` that was started with it.", "What it wrote stays."}}
	if k.ID == v.actor.Key.ID {
		c.Effects = append(c.Effects, "It is the key that you are signed in with.")
	}
	return v.confirm(c)
}

func (v *visit) revoke() error {
	if _, err := v.Engine.Revoke(v.ctx, v.actor, v.id()); err != nil {
		return err
	}
	return v.done("agents", "revoked")
}
