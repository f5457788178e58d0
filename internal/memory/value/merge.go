package value

import "encoding/json"

// Merge combines two cleaned values: objects member by member, at any depth,
// and lists as sets, with the elements that old lacks after its own. Of any
// other pair it returns next, and combined is false.
func Merge(old, next json.RawMessage) (merged json.RawMessage, combined bool) {
	into, errOld := parse(old)
	from, errNext := parse(next)
	if errOld != nil || errNext != nil || !into.merge(from) {
		return next, false
	}
	into.redact() // a name from one side may now stand beside a value from the other
	return into.encode(len(old) + len(next)), true
}

func (n *node) merge(next node) (combined bool) {
	switch {
	case n.kind == object && next.kind == object:
		n.mergeMembers(next.children)
	case n.kind == list && next.kind == list:
		n.mergeElements(next.children)
	default:
		*n = next
		return false
	}
	return true
}

// mergeMembers leaves the new members unsorted, at the end.
func (n *node) mergeMembers(members []node) {
	var added []node
	for _, m := range members {
		if own := n.member(m.name); own != nil {
			own.merge(m)
		} else {
			added = append(added, m)
		}
	}
	n.children = append(n.children, added...)
}

func (n *node) mergeElements(elements []node) {
	held := make(map[string]bool, len(n.children)+len(elements))
	for _, e := range n.children {
		held[e.identity()] = true
	}
	for _, e := range elements {
		if id := e.identity(); !held[id] {
			held[id] = true
			n.children = append(n.children, e)
		}
	}
}
