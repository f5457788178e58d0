package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/catalog"
	"github.com/lore/lore/internal/local/plan"
	"github.com/lore/lore/internal/model/hub"
)

// freshFor is how long a search answers for the next.
const freshFor = 24 * time.Hour

// A Search is for models that beat the primary or the specialist, and fit in its place.
type Search struct {
	Env     config.Env
	Hub     *hub.Client
	Catalog catalog.Catalog
	Limit   plan.Bytes // the memory of all loaded models together
	Refresh bool       // ask the hub even if it was asked within a day
}

// A Report is what a search found.
type Report struct {
	Time     time.Time `json:"time"` // at which the hub was asked
	Upgrades []Upgrade `json:"upgrades"`
	// Notes say what could not be compared or reached.
	Notes []string `json:"notes"`
}

// An Upgrade is a better model for a role.
type Upgrade struct {
	Role     string       `json:"role"`
	Replaces string       `json:"replaces"`
	Model    string       `json:"model"`  // the repository that has the scores
	GGUF     string       `json:"gguf"`   // what to download, as REPOSITORY:QUANTISATION
	Size     plan.Bytes   `json:"size"`   // of that
	Memory   plan.Bytes   `json:"memory"` // a rough guess, since its header was not read
	Gain     float64      `json:"gain"`   // on the shared benchmarks; 0.1 is a tenth higher
	Shared   []Comparison `json:"shared"`
}

// A scan is a report as it is cached, with what was learned of the catalog's models.
type scan struct {
	For    string            `json:"for"`
	Report Report            `json:"report"`
	Scores []Score           `json:"scores"`
	Bases  map[string]string `json:"bases"`
}

func scanPath(env config.Env) string { return filepath.Join(env.CacheDir, "upgrades.json") }

// readScan returns the zero value if there is none to be read.
func readScan(env config.Env) (s scan) {
	if data, err := os.ReadFile(scanPath(env)); env.CacheDir == "" || err != nil || json.Unmarshal(data, &s) != nil {
		return scan{}
	}
	return s
}

// Upgrades searches the hub, or answers from a search of the last day. If the hub fails,
// it answers from an older one, and notes that. It downloads no model.
func Upgrades(ctx context.Context, s Search) (Report, error) {
	key := fmt.Sprint(s.Hub.Token != "", int64(s.Limit))
	for _, m := range s.Catalog {
		key += " " + ID(m)
	}
	last := readScan(s.Env)
	if age := time.Since(last.Report.Time); last.For == key && age >= 0 && age < freshFor && !s.Refresh {
		return last.Report, nil
	}
	found, err := s.scan(ctx)
	switch {
	case err != nil && (last.For != key || ctx.Err() != nil):
		return Report{}, err
	case err != nil:
		last.Report.Notes = append(last.Report.Notes, fmt.Sprintf("This is an earlier search, as a new one failed: %v.", err))
		return last.Report, nil
	}
	if found.For = key; s.Env.CacheDir != "" {
		if err := writeJSON(scanPath(s.Env), found); err != nil {
			found.Report.Notes = append(found.Report.Notes, fmt.Sprintf("This search was not cached: %v.", err))
		}
	}
	return found.Report, nil
}

// String is the report for a person. It holds text from the hub, control characters and all.
func (r Report) String() string {
	var text strings.Builder
	for _, u := range r.Upgrades {
		fmt.Fprintf(&text, "%s: %s scores %.0f%% higher than %s. It takes %v of disk, and about %v of memory.\n", u.Role, u.Model, 100*u.Gain, u.Replaces, u.Size, u.Memory)
		for _, c := range u.Shared {
			fmt.Fprintf(&text, "  %s: %.1f against %.1f (%s)\n", c.Benchmark, c.Percent, c.Against, c.Source)
		}
		fmt.Fprintf(&text, "  To switch: lore models setup --%s %s\n\n", u.Role, u.GGUF)
	}
	if len(r.Upgrades) == 0 {
		text.WriteString("No model was found that fits and scores clearly higher.\n")
	} else {
		text.WriteString("The scores are as their publishers report them, before quantisation. Nothing was downloaded.\n")
	}
	for _, note := range r.Notes {
		text.WriteString(note + "\n")
	}
	fmt.Fprintf(&text, "The hub was searched on %s.\n", r.Time.Local().Format("2006-01-02 at 15:04"))
	return text.String()
}
