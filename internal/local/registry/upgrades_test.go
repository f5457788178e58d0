package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/catalog"
	"github.com/lore/lore/internal/local/plan"
	"github.com/lore/lore/internal/model/hub"
)

// A listing is a repository of the stand-in hub: a model with scores, or the files of one.
type listing struct {
	id, base string
	billions float64
	scores   map[string]float64 // by data set
	size     plan.Bytes
	gated    bool
}

const mmlu, gsm = "TIGER-Lab/MMLU-Pro", "openai/gsm8k"

func model(id string, billions float64, scores map[string]float64) []listing {
	return []listing{{id: id, billions: billions, scores: scores}, {id: id + "-GGUF", base: id, size: plan.Bytes(billions * 0.6e9)}}
}

// properties has only what was asked for, as on the hub.
func (l listing) properties(expand []string) map[string]any {
	results := []any{map[string]any{"filename": "broken.yaml", "error": "invalid"}}
	for dataset, value := range l.scores {
		results = append(results, map[string]any{"data": map[string]any{"dataset": map[string]any{"id": dataset, "task_id": "default"}, "value": value}})
	}
	all := map[string]any{
		"tags": l.tags(), "evalResults": results, "safetensors": map[string]any{"total": l.billions * 1e9},
		"siblings": []any{map[string]any{"rfilename": "m-Q4_K_M.gguf"}},
	}
	if expand == nil {
		expand = []string{"tags", "siblings"}
	}
	shown := map[string]any{"id": l.id}
	for _, name := range expand {
		shown[name] = all[name]
	}
	return shown
}

func (l listing) tags() []string {
	if l.base == "" {
		return nil
	}
	return []string{"gguf", "base_model:" + l.base, quantisedTag + l.base}
}

// A standIn answers as the hub's documented API does, in short pages.
type standIn struct {
	requests, limited, down atomic.Int32
}

func (s *standIn) start(t *testing.T, listings []listing) *hub.Client {
	find := func(w http.ResponseWriter, r *http.Request) (listing, bool) {
		i := slices.IndexFunc(listings, func(l listing) bool { return l.id == r.PathValue("owner")+"/"+r.PathValue("name") })
		if i < 0 {
			w.Header().Set("X-Error-Code", "RepoNotFound")
			w.WriteHeader(http.StatusUnauthorized)
			return listing{}, false
		}
		return listings[i], true
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/models", func(w http.ResponseWriter, r *http.Request) {
		query, page := r.URL.Query(), []any{}
		most, _ := strconv.ParseFloat(strings.Trim(cmp.Or(query.Get("num_parameters"), "9999"), "max:B"), 64)
		for _, l := range listings {
			if l.billions <= most && !slices.ContainsFunc(query["filter"], func(tag string) bool { return !slices.Contains(l.tags(), tag) }) {
				page = append(page, l.properties(query["expand"]))
			}
		}
		from, _ := strconv.Atoi(query.Get("cursor"))
		if page = page[from:]; len(page) > pageOfStandIn {
			query.Set("cursor", strconv.Itoa(from+pageOfStandIn))
			w.Header().Set("Link", `<https://hub.invalid/api/models?`+query.Encode()+`>; rel="next"`)
		}
		json.NewEncoder(w).Encode(page[:min(len(page), pageOfStandIn)])
	})
	mux.HandleFunc("GET /api/models/{owner}/{name}", func(w http.ResponseWriter, r *http.Request) {
		if l, ok := find(w, r); ok {
			json.NewEncoder(w).Encode(l.properties(r.URL.Query()["expand"]))
		}
	})
	mux.HandleFunc("/{owner}/{name}/resolve/{revision}/{file}", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodHead {
			t.Errorf("%s was downloaded", r.URL)
		}
		if l, _ := find(w, r); l.gated {
			w.Header().Set("X-Error-Code", "GatedRepo")
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			w.Header().Set("X-Linked-Size", fmt.Sprint(int64(l.size)))
		}
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch s.requests.Add(1); {
		case s.down.Load() > 0:
			w.Header().Set("RateLimit", `"api";r=0;t=280`)
			w.WriteHeader(http.StatusTooManyRequests)
		case r.URL.Query().Has("cursor") && s.limited.Add(1) == 1:
			w.Header().Set("RateLimit", `"api";r=0;t=0`)
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return &hub.Client{Endpoint: server.URL, Backoff: time.Millisecond}
}

const pageOfStandIn = 8

func newSearch(t *testing.T, s *standIn) Search {
	locked, altered, theirs := model("b/Locked", 8, map[string]float64{mmlu: 70}), model("b/Altered", 8, map[string]float64{mmlu: 71}), model("b/Good", 12, map[string]float64{mmlu: 0.66, gsm: 88})
	locked[1].gated, altered[1].id = true, "x/Altered-uncensored-GGUF"
	dense := model("b/Dense", 14, map[string]float64{mmlu: 90})
	dense[1].size = 13 * plan.GB
	listings := slices.Concat(
		model("a/Big", 9, map[string]float64{mmlu: 60, gsm: 80}), model("a/Small", 1.5, map[string]float64{gsm: 50}),
		model("b/Huge", 70, map[string]float64{mmlu: 99}), dense, locked, altered,
		model("b/Close", 9, map[string]float64{mmlu: 61}), model("b/Elsewhere", 9, map[string]float64{"cais/hle": 99, "x/unknown": 99}),
		model("b/Uneven", 9, map[string]float64{mmlu: 70, gsm: 60}), model("b/Quick", 2, map[string]float64{gsm: 70}),
		[]listing{{id: "x/b_Good-GGUF", base: "b/Good", size: plan.GB}}, theirs,
	)
	env := newEnv(t)
	local := config.Local{Primary: config.LocalModel{Repo: "a/Big-GGUF"}, Specialist: config.LocalModel{Repo: "a/Small-GGUF"}}
	return Search{Env: env, Hub: s.start(t, listings), Catalog: catalog.New(env, local), Limit: 14 * plan.GB}
}

func upgrades(t *testing.T, s Search) Report {
	t.Helper()
	report, err := Upgrades(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestUpgradesFitAndWinOnSharedBenchmarks(t *testing.T) {
	s := newSearch(t, new(standIn))
	report := upgrades(t, s)
	var got []string
	for _, u := range report.Upgrades {
		got = append(got, fmt.Sprintf("%s %s %.2f", u.Role, u.GGUF, u.Gain))
	}
	if want := []string{"primary b/Good-GGUF:Q4_K_M 0.10", "specialist b/Quick-GGUF:Q4_K_M 0.40"}; !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
	for _, line := range []string{"b/Locked .*gated", "b/Altered .*no GGUF", "MMLU-Pro: 66.0 against 60.0", "lore models setup --specialist b/Quick-GGUF:Q4_K_M"} {
		if !regexp.MustCompile(line).MatchString(report.String()) {
			t.Errorf("no %q in\n%s", line, report)
		}
	}
	if left, _ := os.ReadDir(s.Env.ModelsDir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	r, _ := Open(s.Env)
	if choice := r.Best(Math, []catalog.Model{s.Catalog[1], s.Catalog[0]}); choice.Model != catalog.Primary || choice.Grounds != Published {
		t.Errorf("after the search: %+v", choice)
	}
}

func TestModelsThatTheHubDoesNotHave(t *testing.T) {
	s := newSearch(t, new(standIn))
	file := path.Join(t.TempDir(), "big-q4_k_m.gguf")
	os.WriteFile(file, []byte("GGUF"), 0o600)
	s.Catalog = catalog.New(s.Env, config.Local{Primary: config.LocalModel{File: file}, Specialist: config.LocalModel{Repo: "a/Gone-GGUF"}})
	report := upgrades(t, s)
	if len(report.Upgrades) != 1 || report.Upgrades[0].Model != "b/Good" || !strings.Contains(report.String(), "Gone, has no published score") {
		t.Error(report)
	}
}

func TestASearchAnswersForADayAndWhileTheHubFails(t *testing.T) {
	server := new(standIn)
	s := newSearch(t, server)
	first := upgrades(t, s)
	asks := func(s Search) bool {
		before := server.requests.Load()
		upgrades(t, s)
		return server.requests.Load() > before
	}
	age := func(by time.Duration) {
		last := readScan(s.Env)
		last.Report.Time = time.Now().Add(-by)
		writeJSON(scanPath(s.Env), last)
	}
	refresh, smaller := s, s
	refresh.Refresh, smaller.Limit = true, 8*plan.GB
	if age(23 * time.Hour); asks(s) {
		t.Error("it asked again within a day")
	}
	if age(25 * time.Hour); !asks(s) || !asks(refresh) || !asks(smaller) {
		t.Error("it did not ask again")
	}
	if os.WriteFile(scanPath(s.Env), []byte("{"), 0o600); !asks(s) {
		t.Error("it believed a broken cache")
	}

	server.down.Store(1)
	if old := upgrades(t, refresh); len(old.Upgrades) != len(first.Upgrades) || !strings.Contains(old.String(), "try again in 4m40s") {
		t.Error(old)
	}
	smaller.Hub.Offline = true
	if _, err := Upgrades(t.Context(), smaller); !errors.Is(err, hub.ErrOffline) {
		t.Error(err)
	}
}
