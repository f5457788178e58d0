package redact

import "strings"

// A value is what a name was given: a string literal's inside, or a bare word.
type value struct {
	span
	text   string
	quoted bool
	after  string // the text that follows, within the window
}

// valueIf returns the value at s[i] if accept likes its beginning.
func valueIf(s string, i int, accept func(value) bool) span {
	if v := readValue(clip(s, i+window), i); !v.found() || !accept(v) {
		return span{}
	}
	return readValue(s, i).span
}

// quoteLen returns the length of the quote at s[i] with its backslashes, or 0.
func quoteLen(s string, i int) int {
	if j := skipBackslashes(s, i); is(at(s, j), quote) {
		return j + 1 - i
	}
	return 0
}

func readValue(s string, i int) value {
	v := value{quoted: quoteLen(s, i) > 0}
	if v.quoted {
		v.span = quotedSpan(s, i)
	} else {
		v.span = bareSpan(s, i)
	}
	v.text, v.after = s[v.start:v.end], s[v.end:]
	return v
}

// quotedSpan reads a string literal up to its closing quote or the line's end.
func quotedSpan(s string, i int) span {
	start := i + quoteLen(s, i)
	mark, depth := s[start-1], start-1-i
	backslashes := 0
	for j := start; j < len(s); j++ {
		switch c := s[j]; {
		case c == '\\':
			backslashes++
			continue
		case c == '\n', c == '\r':
			return span{start, j}
		// A closing quote has as many backslashes as the opening one, plus those
		// of any literal backslashes that end the value.
		case c == mark && backslashes%(2*depth+2) == depth:
			return span{start, j - depth}
		case c == mark && backslashes < depth: // the enclosing string ends
			return span{start, j - backslashes}
		}
		backslashes = 0
	}
	return span{start, len(s)}
}

// bareSpan reads a word up to a space, the next parameter or a closing tag,
// and leaves out the punctuation that ends it.
func bareSpan(s string, i int) span {
	end := i
	for ; end < len(s) && !is(s[end], stop); end++ {
		if c := s[end]; c == '<' && at(s, end+1) == '/' {
			break
		} else if c == '&' || c == ';' || c == ',' {
			if at(s, skip(s, end+1, alnum|joiner)) == '=' || at(s, end+1) == '&' {
				break
			}
		}
	}
	return span{i, i + len(strings.TrimRight(s[i:end], ".,;:)]}"))}
}

// isSecret judges a value by its looks and by how surely its name and link say
// that a literal credential stands here.
func (v value) isSecret(n name, l link) bool {
	t := v.text
	if isReference(t) || isPlaceholder(t) || isLocation(t) || v.isCode(n, l) || len(t) < 16 && strings.HasPrefix(v.after, "...") {
		return false
	}
	literal := l == tight && (n.env || n.flag)
	switch {
	case n.kind == password:
		return literal || v.isPassword(n, l)
	case has(t, blank):
		return false
	case n.kind == vague || l == adjacent:
		// Under such a name, hexadecimal is more likely a hash or an id.
		return len(t) >= 16 && isRandom(t) && only(t, base64|joiner|dot) && (n.env || n.kind > vague || !only(t, hex|joiner))
	case literal:
		return len(t) >= 6 || isMixed(t) && len(t) >= 4
	case n.kind == secret && v.quoted && l != prose:
		return len(t) >= 6 && !isLabel(t) || len(t) >= 8 && has(t, digit)
	case n.kind == secret:
		return len(t) >= 6 && isMixed(t) || len(t) >= 16 && isRandom(t) || len(t) >= 8 && !has(t, upper) && v.isSetting(l)
	}
	return len(t) >= 8 && isMixed(t) && (v.quoted || isRandom(t) || len(t) >= 16) || len(t) >= 20 && isRandom(t)
}

func (v value) isPassword(n name, l link) bool {
	t := v.text
	switch {
	case l == adjacent:
		return len(t) >= 6 && isMixed(t) && !has(t, blank) && !isLabel(t) && !isTerm(t)
	case v.quoted:
		return !isLabel(t) || has(t, digit) && !has(t, blank)
	case len(t) < 4 || isTerm(t):
		return false
	case has(t, digit), has(t, letter) && strings.ContainsAny(strings.TrimRight(t, "!?"), "!@#$%^&+"):
		return true
	}
	if l == prose {
		ends := endsLine(v.after) || strings.IndexByte(".,;", v.after[0]) >= 0
		return n.own && ends && !isPredicate(strings.TrimRight(t, "!?"))
	}
	return v.isSetting(l)
}

// isSetting reports whether a plain word is the value on a line of a settings
// file. In code it would be a variable or a type, and punctuation would follow.
func (v value) isSetting(l link) bool {
	return (l == colon || l == tight) && only(v.text, letter|joiner) && !isLabel(v.text) && endsLine(v.after)
}

// isCode reports whether the value is an expression, or only seems quoted
// because a string ended after the name, as in "token=" + t.
func (v value) isCode(n name, l link) bool {
	t := v.text
	if v.quoted {
		return strings.IndexByte(" ,;)]}", t[0]) >= 0 || t[0] == '+' && t[len(t)-1] == '+' || strings.Contains(t, "${")
	}
	if strings.IndexByte("([{=|>", t[0]) >= 0 {
		return true
	}
	t = strings.TrimLeft(t, "&*!@:")
	end := skip(t, 0, alnum|joiner|dot)
	switch {
	case l == spaced && isLabel(t):
		return true
	case end == 0 || is(t[0], digit) || end >= 20 && isRandom(t[:end]):
		return false
	case l == tight && (n.env || n.flag):
		// A generated password may hold a bracket, but hardly ends like a call.
		call := strings.ContainsAny(t, "([") && (strings.ContainsAny(t[len(t)-1:], "([") || strings.ContainsAny(clip(v.after, 1), ")]"))
		return call || strings.Contains(t, ".env.")
	case end < len(t):
		_, operator := cutAny(t[end:], "(", "[", "<", "?.", "::", ">", "!.", "!(")
		return operator
	case l == prose && has(t, digit), l != spaced && has(t, digit) && endsLine(v.after):
		return false
	}
	return has(t, dot) || isLabel(t) && !isRandom(t)
}

// endsLine reports whether s starts with a comment, or with the end of a line
// or of the JSON string that holds it.
func endsLine(s string) bool {
	s = s[skip(s, 0, blank):]
	if escaped := strings.TrimLeft(s, `\`); escaped != s {
		return strings.IndexByte(`nr"`, at(escaped, 0)) >= 0
	}
	return s == "" || strings.IndexByte("\n\r#\"", s[0]) >= 0
}
