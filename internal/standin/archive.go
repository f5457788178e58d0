package standin

import "sync"

// archive is what a provider remembers of its own replies.
type archive struct {
	thoughts  table[int]      // by tool call id: how many thinking blocks came with the call
	responses table[[]object] // by response id: the input and output of a stored response
	items     table[object]   // by item id: the output items of stored responses
}

// table is a map that is safe for concurrent use. Its zero value is empty.
type table[V any] struct{ entries sync.Map }

func (t *table[V]) set(key string, value V) { t.entries.Store(key, value) }

// get returns the zero value for a key that was never set.
func (t *table[V]) get(key string) V {
	entry, _ := t.entries.Load(key)
	value, _ := entry.(V)
	return value
}
