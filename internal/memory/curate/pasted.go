package curate

import "strings"

const (
	// maxTyped is how many bytes of prose a person plausibly types. Past it the
	// message is a document, and only a short opening paragraph is theirs.
	maxTyped   = 4000
	maxOpening = 600
	// maxLines bounds the work on pasted lines that no fence or tag encloses.
	maxLines = 5000
	// wrapWidth is the least length of a line that an editor may have wrapped.
	wrapWidth = 60
)

// A passage is a paragraph or list item that the person wrote themselves.
type passage struct {
	text    string
	lasting bool // it is in a list announced as rules
	// body is the list or line that completes a rule which ends in a colon.
	// Each of its lines starts with a newline.
	body string
}

// A sifter separates a message's own lines from pasted ones.
type sifter struct {
	passages []passage
	size     int // of the prose, in bytes
	lines    int // outside fences and tags
	opening  int // how many passages the first paragraph has

	closer   string // skip lines up to the one that holds this
	skipping bool   // skip lines up to a blank one
	handover bool   // the last line announced pasted text
	done     bool
	list     listKind
	wrapped  bool // the last passage may go on in the next line
	open     bool // the next line may belong to the last passage's body
}

// A listKind is what the line before a list announced.
type listKind int

const (
	plainList listKind = iota
	rulesList
	taskList
)

// ownPassages returns the parts of a message that are not pasted.
func ownPassages(text string) []passage {
	var s sifter
	for line := range strings.Lines(unwrap(strings.TrimPrefix(text, "\ufeff"))) {
		if s.closer == "" {
			s.lines++
		}
		if s.add(line); s.done {
			break
		}
		if s.size > maxTyped || s.lines > maxLines {
			return s.passages[:s.opening]
		}
	}
	return s.passages
}

// unwrap removes the quotes that `opencode run` puts around a whole message.
func unwrap(text string) string {
	t := strings.TrimSpace(text)
	if len(t) < 2 || t[0] != '"' || t[len(t)-1] != '"' {
		return text
	}
	t = t[1 : len(t)-1]
	if strings.Count(t, `"`) != strings.Count(t, `\"`) {
		return text
	}
	return strings.ReplaceAll(t, `\"`, `"`)
}

func (s *sifter) add(raw string) {
	line := strings.TrimSpace(raw)
	wrapped, open := s.wrapped, s.open
	s.wrapped, s.open = false, false
	switch {
	case s.closer != "":
		if strings.Contains(line, s.closer) {
			s.closer = ""
		}
	case line == "":
		s.skipping = false
		if s.opening == 0 && s.size <= maxOpening {
			s.opening = len(s.passages)
		}
	case len(line) > maxTyped:
		s.size += len(line)
	case s.opensBlock(line):
		s.handover = false
	case s.handover && line[0] == '>':
		s.handover, s.skipping = false, true
	case s.handover, documentLine.in(line):
		s.done = true
	case open && s.addBody(raw):
		s.size += len(line)
		s.open = true
	case s.skipping, strings.HasPrefix(raw, "    "), raw[0] == '\t':
	case machineLine.in(line):
		s.skipping = true
	default:
		s.addProse(line, wrapped)
	}
}

// opensBlock reports whether a line opens a fence, a tag or a quotation, and
// notes what will close it if the line itself does not.
func (s *sifter) opensBlock(line string) bool {
	var opener, closer string
	switch tag := openTag.groups(line); {
	case tag != nil && !strings.HasSuffix(tag[0], "/>"):
		opener, closer = tag[0], "</"+tag[1]+">"
	case strings.HasPrefix(line, "<!--"):
		opener, closer = "<!--", "-->"
	case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"), strings.HasPrefix(line, `"""`):
		opener = line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
		closer = opener
	case line[0] == '"' && strings.Count(line, `"`) == 1:
		opener, closer = `"`, `"`
	case strings.HasPrefix(line, "“") && !strings.Contains(line, "”"):
		opener, closer = "“", "”"
	default:
		return false
	}
	if !strings.Contains(line[len(opener):], closer) {
		s.closer = closer
	}
	return true
}

func (s *sifter) addProse(line string, wrapped bool) {
	s.size += len(line)
	mark := bullet.end(line)
	if line = line[mark:]; mark == 0 && !wrapped {
		s.list = plainList
	}
	if s.list == taskList {
		return
	}
	lasting := s.list == rulesList
	if i := strings.Index(line, "```"); strings.Count(line, "```")%2 == 1 {
		line, s.closer = line[:i], "```"
	} else if tag := trailingTag.groups(line); tag != nil {
		s.closer = "</" + tag[1] + ">"
	}
	if line = s.beforeHandover(line); line == "" {
		return
	}
	if wrapped && mark == 0 && 'a' <= line[0] && line[0] <= 'z' && !startsRule.in(line) {
		s.passages[len(s.passages)-1].text += " " + line
	} else {
		s.passages = append(s.passages, passage{text: line, lasting: lasting})
	}
	s.wrapped = len(line) >= wrapWidth && !strings.ContainsAny(line[len(line)-1:], ".!?:")
	if mark == 0 && s.closer == "" && !s.handover && strings.HasSuffix(line, ":") {
		all := sentences(line)
		lead, _ := all[len(all)-1].drop(filler)
		s.open = bodyIntro.in(lead.masked) && !ruleNoun.in(lead.masked)
	}
}

// addBody reports whether a line goes on with the last passage's body, which is
// one list or one line, and if so adds it.
func (s *sifter) addBody(raw string) bool {
	p, line := &s.passages[len(s.passages)-1], strings.TrimSpace(raw)
	inList := bullet.in(strings.TrimSpace(p.body))
	switch {
	case p.body == "":
		if !bullet.in(line) && (machineLine.in(line) || startsRule.in(mask(line))) {
			return false
		}
	case !inList:
		p.body = "" // nothing marks where plain lines end
		return false
	case !bullet.in(line) && raw[0] != ' ' && raw[0] != '\t':
		return false
	}
	p.body += "\n" + line
	return true
}

// beforeHandover returns the line without the sentence that introduces pasted
// text or a list, and without what follows that sentence.
func (s *sifter) beforeHandover(line string) string {
	var all []sentence
	if colon.mayMatch(line) {
		all = sentences(line)
	}
	for _, sent := range all {
		i := colon.index(sent.masked)
		if i == nil {
			continue
		}
		intro, rest := sent.masked[:i[0]], strings.TrimSpace(line[sent.offset+i[1]:])
		switch {
		case rulesIntro.in(intro) && !reported.in(intro) && !temporary.in(intro):
			if rest != "" {
				continue
			}
			s.list = rulesList
		case startsRule.in(intro):
			continue
		case pasteIntro.in(intro):
			s.handover = s.closer == "" && (rest == "" || !strings.ContainsAny(rest[:1], "\"`"))
			if !s.handover && rest != "" {
				continue // the quotes show where it ends
			}
		case rest == "" && (taskIntro.in(intro) || temporary.in(intro)):
			s.list = taskList
		default:
			continue
		}
		return strings.TrimSpace(line[:sent.offset])
	}
	if s.closer == "" && pasteLine.in(line) {
		s.handover = !rulesIntro.in(mask(line))
	}
	return line
}
