package curate

// Sentences returns the short sentences of a message that are the writer's own: not
// pasted, not partly redacted, and not a text to work on.
func Sentences(text string) (own []string) {
	for _, p := range ownPassages(text) {
		for _, s := range sentences(p.text) {
			if rolePrompt.in(s.masked) || textTask.in(s.masked) {
				return own
			} else if storable(s.text) {
				own = append(own, s.text)
			}
		}
	}
	return own
}
