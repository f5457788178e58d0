package team_test

import (
	"net/http"
	"testing"

	"github.com/lore/lore/internal/source/team"
)

func (h *home) leave(force bool) error {
	return h.try(func(s *team.Session) error {
		_, err := s.Leave(h.t.Context(), force)
		return err
	})
}

func TestRejoiningKeepsLaterEditsAndBringsWhatIsNew(t *testing.T) {
	_, ann, bob := pair(t)
	own, theirs, reverted := bob.share(quokka), ann.share(numbat), ann.share("Bilby listens on the left.")
	ann.approve(ann.edit(reverted, "Bilby listens on the right."))
	syncAll(ann, bob)
	must(t, bob.leave(false))
	bob.edit(own, "Quokka has given invoices up.")
	bob.edit(theirs, "Numbat needs no cache.")
	ann.approve(ann.edit(reverted, "Bilby listens on the left."))
	ann.share(wombat)

	must(t, bob.join(ann.invite("bob", team.Terms{})))
	syncAll(ann, bob)
	want := []string{"Quokka has given invoices up.", "Numbat needs no cache.", "Bilby listens on the left.", wombat}
	bob.knows(want...)
	equal(t, bob.status().Entries[0].State, team.Changed)
	must(t, bob.unshare(own))
	syncAll(bob, ann)
	bob.knows(want...)
	ann.knows(numbat, "Bilby listens on the left.", wombat)
}

func TestOwnEntriesStayOwnAndReachANewMachine(t *testing.T) {
	_, ann, bob := pair(t)
	id := bob.share(quokka)
	must(t, bob.leave(false))
	must(t, bob.join(ann.invite("bob", team.Terms{})))
	syncAll(ann, bob)
	why, err := bob.Why(t.Context(), bob.owner, id)
	must(t, err)
	equal(t, len(why.Sources), 1)

	must(t, ann.remove("bob"))
	fresh := ann.admit("bob", team.Terms{})
	fresh.knows(quokka)
	must(t, ann.unshare(id))
	syncAll(ann, fresh)
	fresh.knows()
}

func TestWhatWasWithdrawnMeanwhileGoesOnRejoining(t *testing.T) {
	relay, ann, bob := pair(t)
	early, late := ann.share(quokka), ann.share(numbat)
	ann.share(wombat)
	syncAll(bob)
	must(t, bob.leave(false))
	must(t, ann.unshare(early))
	syncAll(ann)
	invitation := ann.invite("bob", team.Terms{})
	must(t, ann.unshare(late))
	relay.onAppend(func(http.ResponseWriter, string) bool { // just before bob's record
		if err := ann.trySync(); err != nil {
			t.Error(err)
		}
		return false
	})
	must(t, bob.join(invitation))
	syncAll(ann, bob)
	bob.knows(wombat)
}

func TestTheLastAdminLeavesOthersOnlyByForce(t *testing.T) {
	relay, ann, bob := pair(t)
	ann.invite("dee", team.Terms{Admin: true})
	fails(t, ann.leave(false), "only admin")
	cy := ann.admit("cy", team.Terms{Admin: true})
	relay.onAppend(func(http.ResponseWriter, string) bool { // both leave at once
		if err := cy.leave(false); err != nil {
			t.Error(err)
		}
		return false
	})
	fails(t, ann.leave(false), "only admin")
	equal(t, bob.members(), "ann bob dee?")

	log := relay.records()
	relay.serve()
	fails(t, ann.leave(false), "only admin")
	relay.serve(log)
	must(t, ann.leave(true))
	equal(t, bob.members(), "bob")
}

func TestAnAdminWhoIsAloneMayLeave(t *testing.T) {
	_, ann, bob := pair(t)
	must(t, bob.leave(false))
	must(t, ann.leave(false))
	fails(t, ann.trySync(), "has no team")
}
