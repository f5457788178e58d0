package ui

import (
	"cmp"

	"github.com/lore/lore/internal/memory"
)

// noRun stands in a path for the packs that were asked for outside any run.
const noRun = "none"

type runsPage struct {
	Runs  listing[memory.Run]
	Packs packList
}

type packList struct {
	listing[memory.Trace]
	Run string
}

func (v *visit) packs(run string, limit int) (packList, error) {
	traces, err := v.Engine.Traces(v.ctx, v.actor, run, v.paging("packs", limit))
	return packList{listed(v, "packs", traces), cmp.Or(run, noRun)}, err
}

func (v *visit) runs() error {
	runs, err := v.Engine.Runs(v.ctx, v.actor, v.paging("after", 25))
	packs, failure := v.packs("", 25)
	if err := cmp.Or(err, failure); err != nil {
		return err
	}
	return v.render("runs", "Runs", runsPage{listed(v, "after", runs), packs})
}

type runPage struct {
	memory.Run
	Holds bool // events
	Packs packList
	State listing[memory.State]
}

func (v *visit) run() error {
	run, err := v.Engine.Session(v.ctx, v.actor, v.r.PathValue("run"))
	if err != nil {
		return err
	}
	holds, err1 := v.Engine.HasEvents(v.ctx, v.actor, run)
	packs, err2 := v.packs(run.ID, 50)
	state, err3 := v.Engine.States(v.ctx, v.actor, "run/"+run.ID+"/", v.paging("state", 50))
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	return v.render("run", cmp.Or(run.Name, "Run"), runPage{run, holds, packs, listed(v, "state", state)})
}

func (v *visit) pack() error {
	run := v.r.PathValue("run")
	if run == noRun {
		run = ""
	}
	pack, err := v.Engine.Trace(v.ctx, v.actor, run, v.id())
	if err != nil {
		return err
	}
	return v.render("pack", "Pack", pack)
}

type statePage struct {
	Prefix string
	State  listing[memory.State]
}

func (v *visit) state() error {
	found, err := v.Engine.States(v.ctx, v.actor, v.query("prefix"), v.paging("after", 50))
	if err != nil {
		return err
	}
	return v.render("state", "Working memory", statePage{v.query("prefix"), listed(v, "after", found)})
}
