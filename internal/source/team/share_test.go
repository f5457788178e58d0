package team_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/source/team"
)

func (h *home) erase(id string) {
	h.t.Helper()
	_, err := h.EraseFact(h.t.Context(), h.owner, id)
	must(h.t, err)
}

func (h *home) setPolicy(p memory.Policy) {
	h.t.Helper()
	_, err := h.SetPolicy(h.t.Context(), h.owner, p)
	must(h.t, err)
}

func TestAnEntryArrivesAsItsAuthorsEvent(t *testing.T) {
	_, ann, bob := pair(t)
	id := ann.share(quokka)
	syncAll(bob)
	why, err := bob.Why(t.Context(), bob.owner, id)
	must(t, err)
	equal(t, why.Fact.Statement, ann.facts()[0].Statement)
	equal(t, len(why.Sources), 1)
	equal(t, why.Sources[0].Agent, "ann@team")
	equal(t, why.Fact.Agent, "ann@team")
}

func TestOnlyApprovedWordsLeave(t *testing.T) {
	relay, ann, bob := pair(t)
	ann.remember("A private thought about dingo.")
	ann.edit(ann.share(quokka), "Edited after sending: dingo.")
	ann.edit(ann.approve(ann.remember(numbat)), "Dingo, changed before it was sent.")
	ann.erase(ann.approve(ann.remember("This dingo is erased before the sync.")))
	must(t, ann.unshare(ann.approve(ann.remember("One dingo gets withdrawn in time."))))
	// What was shown is what is approved, whatever happens while the person reads it.
	shown, err := ann.Shareable(t.Context(), ann.owner, ann.remember(wombat))
	must(t, err)
	ann.edit(shown.ID, "Slipped in behind the question: dingo.")
	ann.do(func(s *team.Session) error { return s.Approve(t.Context(), shown) })
	syncAll(ann, bob)

	cy := ann.admit("cy", team.Terms{})
	for _, h := range []*home{bob, cy} {
		h.knows(quokka, numbat, wombat)
		equal(t, strings.Contains(strings.ToLower(h.readable(relay.records())), "dingo"), false)
	}
	equal(t, ann.status().Entries[0].State, team.Changed)
	equal(t, len(ann.facts()), 5)
}

func TestWhatIsScopedPersonalOrUnreviewedCannotBeShared(t *testing.T) {
	t.Parallel()
	ann := newHome(t, "ann")
	ann.setPolicy(memory.Policy{DefaultTrust: memory.Quarantine})
	for want, c := range map[string]struct {
		by engine.Actor
		engine.Draft
	}{
		"scopes": {ann.owner, engine.Draft{Scopes: []string{"hr"}}},
		"review": {ann.owner, engine.Draft{Agent: "scraper"}},
		"global": {engine.Personal.As(engine.Owner), engine.Draft{}},
	} {
		c.Content = quokka
		f, _, err := ann.AddFact(t.Context(), c.by, c.Draft)
		must(t, err)
		_, err = ann.Shareable(t.Context(), ann.owner, f.ID)
		fails(t, err, want)
	}
}

func TestErasingIsLocalAndLasts(t *testing.T) {
	_, ann, bob := pair(t)
	first, second := ann.share(quokka), ann.share(numbat)
	syncAll(bob)
	bob.erase(first)
	ann.approve(first)
	ann.erase(second)
	syncAll(ann, bob)
	ann.knows(quokka)
	bob.knows(numbat)
	equal(t, bob.status().Entries[1].State, team.Absent)

	must(t, ann.unshare(second))
	syncAll(ann, bob)
	bob.knows()
}

func TestWithdrawingErasesOnlyWhatTheEntryGave(t *testing.T) {
	relay, ann, bob, cy := trio(t)
	bob.remember(quokka)
	bob.claim("api", "port", 8080)
	ids := []string{ann.share(quokka), ann.share(wombat), ann.approve(ann.claim("api", "port", 9090))}
	syncAll(ann)
	ann.approve(ann.edit(ids[1], numbat))
	syncAll(ann, bob, cy)
	bob.knows(quokka, numbat, "api port: 9090")

	for _, id := range ids {
		must(t, ann.unshare(id))
	}
	syncAll(ann, bob, cy)
	ann.knows(quokka, numbat, "api port: 9090")
	bob.knows(quokka, "api port: 8080")
	cy.knows()
	events, _, err := cy.Events(t.Context(), cy.owner, engine.EventQuery{})
	must(t, err)
	for _, e := range events.Items {
		equal(t, e.Kind, memory.Notice)
	}
	equal(t, ann.admit("dee", team.Terms{}).readable(relay.records()), "")

	ann.approve(ids[1])
	syncAll(ann, cy)
	cy.knows(numbat)
}

func TestAnAdminWithdrawsARemovedMembersEntry(t *testing.T) {
	_, ann, bob, cy := trio(t)
	id := cy.share(quokka)
	must(t, ann.remove("cy"))
	syncAll(bob)
	bob.knows(quokka)
	must(t, ann.unshare("k:"+id[:8]))
	syncAll(ann, bob)
	ann.knows()
	bob.knows()
}

func TestArrivalsMeetTheTrustAndConflictRules(t *testing.T) {
	_, ann, bob, cy := trio(t)
	bob.setPolicy(memory.Policy{Conflict: memory.ConflictPolicy{Default: memory.Manual}})
	cy.setPolicy(memory.Policy{DefaultTrust: memory.Quarantine})
	bob.claim("api", "port", 8080)
	cy.claim("api", "port", 8080)
	id := ann.approve(ann.claim("api", "port", 9090))
	syncAll(ann, bob, cy)
	// Nor does a new wording of the same entry get round them.
	ann.approve(ann.edit(id, "The timeout is 30 seconds."))
	syncAll(ann, bob, cy)

	bob.knows("api port: 8080", "The timeout is 30 seconds.")
	conflicts, err := bob.Conflicts(t.Context(), bob.owner, "", engine.Paging{})
	must(t, err)
	equal(t, len(conflicts.Items), 1)
	equal(t, conflicts.Items[0].Challenger.Agent, "ann@team")

	cy.knows("api port: 8080")
	held := cy.status().Entries[0]
	equal(t, held.State, team.InReview)
	_, err = cy.Amend(t.Context(), cy.owner, held.ID, engine.Amendment{Review: memory.Approved})
	must(t, err)
	cy.knows("api port: 8080", "The timeout is 30 seconds.")
}

func TestArrivalsAreRedactedAndBounded(t *testing.T) {
	relay, ann, bob := pair(t)
	secret := engine.NewSecret()
	for _, text := range []string{"Log in with " + secret, strings.Repeat("long ", engine.MaxContent/4), ""} {
		relay.add(ann.craft(relay.records(), ann.shareOf(text)))
	}
	syncAll(bob)
	if got := bob.contents(); len(got) != 1 || strings.Contains(got[0], secret) {
		t.Fatalf("bob knows %.80q", got)
	}
}

func TestOneFactUnderTwoIDsIsRevisedAsOne(t *testing.T) {
	_, ann, bob, cy := trio(t)
	ann.approve(ann.remember(quokka))
	id := bob.remember(quokka)
	syncAll(ann, bob)
	bob.approve(bob.edit(id, numbat))
	syncAll(bob, ann, cy)
	for _, h := range []*home{ann, bob, cy, ann.admit("dee", team.Terms{})} {
		h.knows(numbat)
	}
}

func TestALargeHistoryIsHandedOverInParts(t *testing.T) {
	relay, ann, bob := pair(t)
	for i := range 7 {
		ann.approve(ann.claim("blob", fmt.Sprint(i), strings.Repeat("x", 30<<10)))
	}
	for i := range 30 {
		ann.approve(ann.claim("shard", fmt.Sprint(i), i))
	}
	want := ann.contents()
	syncAll(ann)
	before := len(relay.records())
	ann.admit("cy", team.Terms{}).knows(want...)
	equal(t, len(relay.records()), before+5) // an invitation, its use and three welcomes
	syncAll(bob)
	bob.knows(want...)
}

// Each home writes and edits while away, and comes online at random.
func TestHomesConverge(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			_, ann, bob, cy := trio(t)
			homes, random := []*home{ann, bob, cy}, rand.New(rand.NewPCG(seed, 0))
			notes := []string{ann.share(quokka), bob.share(numbat)}
			syncAll(homes...)
			for step := range 40 {
				switch h := homes[random.IntN(3)]; random.IntN(4) {
				case 0:
					h.approve(h.claim("service", fmt.Sprint("port", random.IntN(2)), random.IntN(3)))
				case 1:
					i := random.IntN(2)
					h.approve(h.edit(notes[i], fmt.Sprintf("Note %d, as %s left it in step %d", i, h.name, step)))
				case 2:
					h.approve(h.remember("Always use " + []string{"npm", "pnpm", "yarn"}[random.IntN(3)] + " here."))
				default:
					must(t, h.trySync())
				}
			}
			syncAll(homes...)
			for _, h := range []*home{bob, cy, ann.admit("dee", team.Terms{})} {
				h.knows(ann.contents()...)
			}
		})
	}
}
