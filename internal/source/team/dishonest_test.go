package team_test

import (
	"crypto/ed25519"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/source/team"
)

func expect(h *home, c team.Checkpoint) error {
	return h.try(func(s *team.Session) error { return s.Expect(h.t.Context(), c) })
}

// The relay has the help of a removed member, and so the envelope key.
func TestTheRelayCannotForgeAnEntryOrAddAMember(t *testing.T) {
	relay, ann, bob, cy := trio(t)
	ann.share(quokka)
	entry := ann.status().Checkpoint.Position
	must(t, ann.remove("cy"))
	key, _, _ := ed25519.GenerateKey(nil)
	forgeries := []team.Record{
		cy.shareOf(numbat), {Kind: "invite", Name: "eve", Key: key}, {Kind: "remove", Name: "bob"}, {Kind: "withdraw", Entry: entry}, {Kind: "found", Name: "eve"},
	}
	for _, r := range forgeries {
		relay.add(cy.craft(relay.records(), r))
		cy.do(func(s *team.Session) error {
			relay.add(s.Impersonate(s.Craft(relay.records(), r), "ann"))
			return nil
		})
	}
	relay.add("", "not base64", "bm90IGFnZQ==")
	equal(t, bob.status().Ignored, 2*len(forgeries)+3)

	// None of it stops the team.
	ann.share(wombat)
	syncAll(bob)
	bob.knows(quokka, wombat)
	equal(t, bob.members(), "ann bob")
	equal(t, bob.status().Ignored, 2*len(forgeries)+3)
}

func TestAMemberCannotExceedItsRights(t *testing.T) {
	relay, ann, bob, cy := trio(t)
	id := ann.share(quokka)
	revision := bob.shareOf(numbat)
	revision.Entry = ann.status().Checkpoint.Position
	key, _, _ := ed25519.GenerateKey(nil)
	for _, r := range []team.Record{revision, {Kind: "withdraw", Entry: revision.Entry}, {Kind: "invite", Name: "eve", Key: key}, {Kind: "remove", Name: "ann"}} {
		relay.add(bob.craft(relay.records(), r))
	}
	syncAll(bob, cy)
	cy.knows(quokka)
	equal(t, cy.members(), "ann bob cy")
	equal(t, cy.status().Ignored, 4)
	fails(t, bob.remove("cy"), "only an admin")
	fails(t, bob.unshare(id), "only they or an admin")
}

func TestAReplayChangesNothing(t *testing.T) {
	relay, ann, bob, _ := trio(t)
	id, gone := ann.share(quokka), ann.share(wombat)
	old := relay.records()
	ann.approve(ann.edit(id, numbat))
	must(t, ann.unshare(gone))
	must(t, ann.remove("cy"))
	syncAll(ann, bob)

	relay.add(old...)
	syncAll(bob)
	bob.knows(numbat)
	equal(t, bob.members(), "ann bob")
	equal(t, bob.status().Ignored, len(old))
}

func TestATamperedLogStopsTheSyncUntilItIsPutRight(t *testing.T) {
	relay, ann, bob := pair(t)
	before := relay.records()
	ann.share(quokka)
	ann.share(numbat)
	honest := relay.records()
	first, second := honest[len(before)], honest[len(before)+1]
	altered := []byte(first)
	altered[len(altered)-20] ^= 'A' ^ 'B'
	bob.approve(bob.remember(wombat))

	for name, log := range map[string][]string{
		"altered":     slices.Concat(before, []string{string(altered), second}),
		"reordered":   slices.Concat(before, []string{second, first}),
		"withheld":    slices.Concat(before, []string{second}),
		"inserted":    slices.Concat(before, []string{before[0], first}),
		"rolled back": before[:len(before)-1],
		"emptied":     nil,
	} {
		t.Log(name)
		relay.serve(log)
		diverged(t, bob.trySync())
		bob.knows(wombat)
		equal(t, len(relay.records()), len(log)) // bob sent nothing
	}

	relay.serve(honest)
	syncAll(bob, ann)
	bob.knows(quokka, numbat, wombat)
	if status := bob.status(); status.Alarm == "" || status.Problem != "" || status.Ignored != 0 {
		t.Fatalf("%+v", status)
	}
	must(t, expect(bob, ann.status().Checkpoint))
	equal(t, bob.status().Alarm, "")
}

func TestAForkShowsInCheckpointsAndCannotBeJoinedAgain(t *testing.T) {
	relay, ann, bob, _ := trio(t)
	common := relay.records()
	must(t, ann.remove("cy"))
	removal := ann.status().Checkpoint
	ann.share(quokka)
	anns := relay.records()

	// Nothing in the log itself can tell bob that it has more.
	relay.serve(common)
	must(t, bob.trySync())
	diverged(t, expect(bob, removal))
	bob.share(numbat)
	diverged(t, expect(bob, removal))
	bob.share(wombat)
	bob.share("Dingo queues drain at midnight.")
	bobs := relay.records()

	diverged(t, ann.trySync())
	ann.knows(quokka)
	relay.serve(anns, bobs[len(anns):])
	diverged(t, ann.trySync())
}

func TestAnAppendThatWasOnlyAcknowledgedIsFoundOut(t *testing.T) {
	relay, ann, _ := pair(t)
	relay.onAppend(func(w http.ResponseWriter, _ string) bool { w.WriteHeader(http.StatusNoContent); return true })
	must(t, ann.remove("bob"))
	diverged(t, ann.trySync())
}

func TestAnAppendWhoseAnswerIsLostCountsOnce(t *testing.T) {
	relay, ann, bob := pair(t)
	loseAnswer := func(w http.ResponseWriter, data string) bool {
		relay.add(data)
		w.WriteHeader(http.StatusBadGateway)
		return true
	}
	before := len(relay.records())
	relay.onAppend(loseAnswer)
	ann.approve(ann.remember(quokka))
	fails(t, ann.trySync(), "502")
	syncAll(ann, bob)
	equal(t, len(relay.records()), before+1)

	cy, invitation := newHome(t, "cy"), ann.invite("cy", team.Terms{})
	relay.onAppend(loseAnswer)
	fails(t, cy.join(invitation), "finishes joining")
	syncAll(cy, bob)
	cy.knows(quokka)
}

func TestARemovedMemberCanDecryptNothingNew(t *testing.T) {
	relay, ann, bob, cy := trio(t)
	ann.share(quokka)
	syncAll(cy)
	// Bob approves while he is away, and is about to send when the removal gets in first.
	bob.approve(bob.remember(numbat))
	relay.onAppend(func(http.ResponseWriter, string) bool {
		if err := ann.remove("cy"); err != nil {
			t.Error(err)
		}
		return false
	})
	syncAll(bob)
	ann.share(wombat)
	ann.admit("dee", team.Terms{}).knows(quokka, numbat, wombat)

	if text := cy.readable(relay.records()); !strings.Contains(text, quokka) || strings.Contains(text, numbat) || strings.Contains(text, wombat) {
		t.Fatalf("cy can read %s", text)
	}
	fails(t, cy.trySync(), "no longer in this team")
	cy.knows(quokka)
}

func TestOfTwoAdminsWhoRemoveEachOtherTheFirstWins(t *testing.T) {
	relay, ann, bob := pair(t)
	cy := ann.admit("cy", team.Terms{Admin: true})
	backDoor := ann.invite("eve", team.Terms{Admin: true})
	relay.onAppend(func(http.ResponseWriter, string) bool {
		if err := cy.remove("ann"); err != nil {
			t.Error(err)
		}
		return false
	})
	fails(t, ann.remove("cy"), "no longer in this team")
	equal(t, bob.members(), "bob cy")
	equal(t, bob.status().Ignored, 0)
	fails(t, newHome(t, "eve").join(backDoor), "used or cancelled")
}

func TestAnInvitationWorksOnce(t *testing.T) {
	relay, ann, bob := pair(t)
	ann.share(quokka)
	cy, eve, invitation := newHome(t, "cy"), newHome(t, "eve"), ann.invite("cy", team.Terms{})
	relay.onAppend(func(http.ResponseWriter, string) bool {
		if err := cy.join(invitation); err != nil {
			t.Error(err)
		}
		return false
	})
	fails(t, eve.join(invitation), "used or cancelled") // in a race
	fails(t, eve.join(invitation), "used or cancelled") // and afterwards
	fails(t, eve.trySync(), "has no team")
	syncAll(bob, cy)
	cy.knows(quokka)

	replaced := ann.invite("dee", team.Terms{})
	cancelled := ann.invite("dee", team.Terms{})
	fails(t, eve.join(replaced), "used or cancelled")
	must(t, ann.remove("dee"))
	fails(t, eve.join(cancelled), "used or cancelled")

	// A relay that lets the thief join on a fork gets no member to welcome her there.
	fresh := ann.invite("fay", team.Terms{})
	open := relay.records()
	must(t, ann.remove("fay"))
	relay.serve(open)
	must(t, eve.join(fresh))
	must(t, ann.trySync())
	equal(t, ann.members(), "ann bob cy")
	equal(t, eve.readable(relay.records()), "")
}

func TestWithConfirmALeakedInvitationReadsNothing(t *testing.T) {
	relay, ann, bob := pair(t)
	confirm := func(h *home, fingerprint string) error {
		return h.try(func(s *team.Session) error { return s.Confirm(t.Context(), "cy", fingerprint) })
	}
	ann.share(quokka)
	eve := newHome(t, "eve")
	must(t, eve.join(ann.invite("cy", team.Terms{Confirm: true})))
	bob.share(numbat)
	bob.do(func(s *team.Session) error {
		relay.add(s.Craft(relay.records(), s.WelcomeOf("cy")))
		return nil
	})
	syncAll(ann, bob, eve)
	fails(t, confirm(ann, bob.status().Fingerprint), "another fingerprint")
	fails(t, confirm(bob, eve.status().Fingerprint), "only an admin")
	equal(t, ann.members(), "ann bob cy?")
	equal(t, eve.readable(relay.records()), "")

	must(t, ann.remove("cy"))
	cy := ann.admit("cy", team.Terms{Confirm: true})
	must(t, confirm(ann, strings.ToUpper(cy.status().Fingerprint)))
	syncAll(cy)
	cy.knows(quokka, numbat)
}

func TestAnExpiredInvitationIsRefusedByTheMembers(t *testing.T) {
	relay, ann, _ := pair(t)
	ann.share(quokka)
	invitation := ann.invite("cy", team.Terms{Expires: time.Now().Add(-time.Minute)})
	fails(t, newHome(t, "cy").join(invitation), "expired")

	// A newcomer that does not check can use it, and is not let in.
	join, err := team.JoinRecord(invitation, relay.records(), "")
	must(t, err)
	relay.add(join)
	syncAll(ann)
	equal(t, len(relay.records()), int(ann.status().Checkpoint.Position))
	equal(t, ann.status().Members[2].Unconfirmed, true)
}

func TestANewcomersUselessKeyStopsNobody(t *testing.T) {
	relay, ann, bob := pair(t)
	const lowOrder = "age1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqq5cu47z"
	join, err := team.JoinRecord(ann.invite("cy", team.Terms{}), relay.records(), lowOrder)
	must(t, err)
	relay.add(join)
	ann.share(quokka)
	syncAll(bob)
	bob.knows(quokka)
	equal(t, bob.status().Ignored, 1)
}

func TestANewcomerIsNotFooledByAnotherLogOrAFalseWelcome(t *testing.T) {
	relay, ann, bob := pair(t)
	id := ann.share(quokka)
	before := relay.records()
	cy, invitation := newHome(t, "cy"), ann.invite("cy", team.Terms{})
	honest := relay.records()
	for _, log := range [][]string{nil, before, append(before, before[0])} {
		relay.serve(log)
		diverged(t, cy.join(invitation))
	}

	relay.serve(honest)
	must(t, cy.join(invitation))
	bob.status()
	bob.do(func(s *team.Session) error {
		relay.add(s.Craft(relay.records(), s.WelcomeOf("cy", engine.TeamFact{ID: id, Statement: memory.Statement{Content: numbat}})))
		return nil
	})
	syncAll(cy)
	cy.knows()
	equal(t, cy.status().Entries[0].State, team.Unreadable)
}

func TestARecordFromANewerLoreIsNotSkipped(t *testing.T) {
	relay, ann, bob := pair(t)
	relay.add(ann.craft(relay.records(), team.Record{Kind: "rotate"}))
	fails(t, bob.trySync(), "upgrade")
}
