package localtest

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lore/lore/internal/local/plan"
)

// LogFlags make the engine write what [Allocated] reads.
func LogFlags(path string) []string { return []string{"--verbosity", "4", "--log-file", path} }

// Allocated returns the engine's own figures for a model that it has loaded.
func Allocated(ctx context.Context, path string) (e plan.Estimate, err error) {
	// The engine writes its log on a thread of its own.
	var log []byte
	for ; !strings.Contains(string(log), "model loaded"); time.Sleep(time.Millisecond) {
		if log, err = os.ReadFile(path); err != nil {
			return e, err
		} else if ctx.Err() != nil {
			return e, fmt.Errorf("%s tells of no loaded model: %w", path, ctx.Err())
		}
	}
	fields := map[string]*plan.Bytes{"model": &e.Weights, "KV": &e.KV, "RS": &e.State, "compute": &e.Compute, "output": &e.Compute}
	for _, m := range regexp.MustCompile(`(model|KV|RS|compute|output) buffer size = +([\d.]+) MiB`).FindAllSubmatch(log, -1) {
		size, _ := strconv.ParseFloat(string(m[2]), 64)
		*fields[string(m[1])] += plan.Bytes(size * (1 << 20))
	}
	return e, nil
}
