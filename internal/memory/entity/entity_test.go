package entity_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/entity"
	"github.com/lore/lore/internal/memory/recall"
)

func spell(links []entity.Link) string {
	var list []string
	for _, l := range links {
		list = append(list, strings.ReplaceAll(fmt.Sprint(l.Subject, " ", l.Relation, " ", l.Object), string(entity.Alias), "="))
	}
	return strings.Join(list, "; ")
}

// cued fails if a search for the cues would miss a text.
func cued(t *testing.T, text string) {
	t.Helper()
	cues := recall.Parse(entity.Cues).Keywords
	if !slices.ContainsFunc(recall.Parse(text).Phrase, func(term string) bool { return slices.Contains(cues, term) }) {
		t.Errorf("%q holds none of the cues", text)
	}
}

func TestRead(t *testing.T) {
	for sentence, want := range map[string]string{
		"The billing service (also called bill-svc) is slow today.":   "billing service = bill-svc",
		"Please restart the billing service (aka bill-svc or `till`)": "billing service = bill-svc; billing service = till",
		"payments aka pay-api":                                 "payments = pay-api",
		"Look at payments a.k.a. pay-api before lunch":         "payments = pay-api",
		"Remember that payments, also known as till, is down.": "payments = till",
		"The ledger is also called books.":                     "ledger = books",
		"k8s is short for Kubernetes.":                         "Kubernetes = k8s",
		"CI stands for continuous integration":                 "continuous integration = CI",
		"Falcon is our code name for the checkout rewrite.":    "checkout rewrite = Falcon",
		"The platform team owns billing and the search API.":   "platform team owns billing; platform team owns search API",
		"The billing service (aka bill-svc) depends on Redis.": "billing service = bill-svc; billing service depends on Redis",
		"infra-scripts is maintained by @release-owner":        "@release-owner maintains infra-scripts",
		"checkout calls billing to charge cards.":              "checkout calls billing",
		"billing depends on postgres, redis and kafka.":        "billing depends on postgres; billing depends on redis; billing depends on kafka",

		"Is payments aka pay-api?":                   "",
		"Who owns billing?":                          "",
		"It depends on the weather.":                 "",
		"The answer depends on the input.":           "",
		"billing no longer depends on redis":         "",
		"If checkout calls billing we have a loop.":  "",
		"Network calls fail.":                        "",
		"Fix the test that calls billing":            "",
		"This function calls itself":                 "",
		"that is slow aka broken":                    "",
		"The key (aka [REDACTED]) is in the vault.":  "",
		"We are short for time.":                     "",
		"The service also called the database twice": "",
		"The worker also called billing yesterday":   "",
		"aka": "", "( aka )": "", ", aka ,": "", "": "",
	} {
		if got := spell(entity.Read(sentence)); got != want {
			t.Errorf("%q gives %q, want %q", sentence, got, want)
		}
		if want != "" {
			cued(t, sentence)
		}
	}
}

func TestOfClaim(t *testing.T) {
	for claim, want := range map[[2]string]string{
		{"alias", `"bill-svc"`}:            "billing = bill-svc",
		{"aliases", `["till", 7, "cash"]`}: "billing = till; billing = cash",
		{"owner", `"platform team"`}:       "platform team owns billing",
		{"maintainers", `["ops"]`}:         "ops maintains billing",
		{"depends_on", `"redis, kafka"`}:   "billing depends on redis; billing depends on kafka",
		{"port", `"bill-svc"`}:             "",
		{"owner", `{"name":"ops"}`}:        "",
		{"alias", `"[REDACTED]"`}:          "",
	} {
		if got := spell(entity.OfClaim(memory.Claim{Entity: "billing", Predicate: claim[0], Value: []byte(claim[1])})); got != want {
			t.Errorf("%v gives %q, want %q", claim, got, want)
		}
		if want != "" {
			cued(t, claim[0])
		}
	}
}

func TestGather(t *testing.T) {
	var links []entity.Link
	for _, sentence := range []string{
		"The billing service aka bill-svc", "bill-svc aka till", "till aka billing", "Billing aka bill-svc",
		"shop aka till", "ops owns bill-svc",
	} {
		links = append(links, entity.Read(sentence)...)
	}
	entities := entity.Gather(links)
	var got []string
	for _, e := range entities {
		got = append(got, fmt.Sprint(e.ID, e.Names, e.Related, len(e.Links)))
	}
	want := []string{"billing[billing service bill-svc till] [ops] 3", "shop[shop till] [] 1", "ops[ops] [bill-svc] 1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
	for query, want := range map[string]string{
		"why is Bill_Svc slow?": "bill-svc|why is slow|true", "the billing service port": "billing service|the port|true", "until": "||false",
	} {
		if name, rest, ok := entities[0].In(query); fmt.Sprint(name, "|", rest, "|", ok) != want {
			t.Errorf("%q gives %q, %q, %v, want %s", query, name, rest, ok, want)
		}
	}
}
