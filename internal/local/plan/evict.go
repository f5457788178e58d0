package plan

import (
	"slices"
	"time"
)

// A Loaded is a model in memory.
type Loaded struct {
	Name     string
	Size     Bytes
	Busy     bool // it must stay
	LastUsed time.Time
}

// Evict chooses the models to unload so that one more fits within a limit: those
// unused for longest, and none that could stay. One that is larger than the limit
// displaces all. If busy models are in the way, ok is false.
func Evict(loaded []Loaded, need, limit Bytes) (names []string, ok bool) {
	excess := min(need, limit) - limit
	for _, l := range loaded {
		excess += l.Size
	}
	var victims []Loaded
	for _, l := range slices.SortedFunc(slices.Values(loaded), func(a, b Loaded) int { return a.LastUsed.Compare(b.LastUsed) }) {
		if excess > 0 && !l.Busy {
			victims, excess = append(victims, l), excess-l.Size
		}
	}
	if excess > 0 {
		return nil, false
	}
	for _, v := range slices.Backward(victims) {
		if excess+v.Size <= 0 { // a larger one made room enough
			excess += v.Size
		} else {
			names = append(names, v.Name)
		}
	}
	return names, true
}
