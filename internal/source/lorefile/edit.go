package lorefile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
)

const (
	header      = "<!-- Managed by Lore. Edit freely; keep each lore: comment with its entry. -->"
	rootHeading = "## Long-term Knowledge"
)

// Put makes the file hold e, on one line. An entry with its ID is left alone if
// it differs only in whitespace, and is otherwise replaced, moving if its title
// or category changed. An equal entry with no marker is given e's. Anything else
// is added in sorted place. An entry with no text is ignored.
func (f *File) Put(e Entry) {
	e = Entry{normalID(e.ID), normal(e.Statement)}
	if e.Title == "" && e.Content == "" {
		return
	}
	sameID := func(it item) bool { return it.id == e.ID && e.ID != "" }
	sameText := func(it item) bool { return normal(f.entry(it).Statement) == e.Statement }
	if slices.ContainsFunc(f.items, func(it item) bool { return (e.ID == "" || sameID(it)) && sameText(it) }) {
		return
	}
	st := f.style()
	if i := slices.IndexFunc(f.items, sameID); i >= 0 {
		it := f.items[i]
		if it.category == e.Category && f.entry(it).Title == e.Title {
			f.splice(it.bullet, it.end, f.styleOf(it).bullet+writeText(e.Statement))
			return
		}
		f.remove([]item{it}, it.category != e.Category)
	} else if i := slices.IndexFunc(f.items, func(it item) bool { return it.id == "" && sameText(it) }); i >= 0 {
		f.splice(f.items[i].start, f.items[i].bullet, st.marker(e.ID)...)
		return
	}
	f.insert(e, st)
}

// Remove deletes the entries that match, and the headings that this leaves empty.
func (f *File) Remove(match func(Entry) bool) {
	f.remove(slices.DeleteFunc(slices.Clone(f.items), func(it item) bool { return !match(f.entry(it)) }), true)
}

func (f *File) remove(items []item, dropHeadings bool) {
	if len(items) == 0 {
		return
	}
	gone := make([]bool, len(f.lines))
	mark := func(start, end int) {
		for i := start; i < end; i++ {
			gone[i] = true
		}
	}
	touched := map[*section]bool{}
	for _, it := range items {
		mark(it.start, it.end)
		touched[it.section] = dropHeadings
	}
	for _, sec := range f.sections {
		empty := touched[sec]
		for i := sec.body; empty && i < sec.end; i++ {
			empty = gone[i] || isBlank(f.lines[i])
		}
		if empty {
			mark(sec.start, sec.body)
		}
	}
	f.setLines(without(f.lines, gone))
}

// without drops the lines that are gone, and the blank ones that would be left
// doubled or trailing.
func without(lines []string, gone []bool) []string {
	var kept []string
	afterGap := false
	for i, line := range lines {
		switch {
		case gone[i]:
			afterGap = true
		case afterGap && isBlank(line) && (len(kept) == 0 || isBlank(kept[len(kept)-1])):
		default:
			kept, afterGap = append(kept, line), false
		}
	}
	for afterGap && len(kept) > 0 && isBlank(kept[len(kept)-1]) {
		kept = kept[:len(kept)-1]
	}
	return kept
}

// insert adds an entry before the first of its category that sorts after it.
func (f *File) insert(e Entry, st style) {
	key := entryKey(e)
	var last *item
	for _, it := range f.items {
		if it.section == nil || it.category != e.Category {
			continue
		}
		if entryKey(f.entry(it)) > key {
			st.bullet = f.styleOf(it).bullet
			f.insertBlock(it.start, st.lines(e), !st.tight)
			return
		}
		last = &it
	}
	if last != nil {
		st.bullet = f.styleOf(*last).bullet
		f.insertBlock(last.end, st.lines(e), !st.tight)
		return
	}
	line, headings := f.placeFor(e.Category)
	f.insertBlock(line, append(headings, st.lines(e)...), true)
}

// entryKey breaks ties by ID, so that clones agree whatever they learn first.
func entryKey(e Entry) string { return sortKey(cmp.Or(e.Title, e.Content)) + "\x00" + e.ID }

// placeFor returns where a category's first entry goes, and the lines that are
// needed above it.
func (f *File) placeFor(category memory.Category) (int, []string) {
	if i := slices.IndexFunc(f.sections, func(s *section) bool { return s.category == category }); i >= 0 {
		return f.textEnd(f.sections[i].end), nil
	}
	if f.root == nil {
		lines := []string{rootHeading, "", headingLine(3, category), ""}
		if f.textEnd(len(f.lines)) == 0 {
			return 0, append([]string{header, ""}, lines...)
		}
		return f.textEnd(len(f.lines)), lines
	}
	level := f.root.level + 1
	for _, sec := range f.sections {
		if !sec.inRoot {
			continue
		}
		if level = sec.level; sortKey(string(sec.category)) > sortKey(string(category)) {
			return sec.start, []string{headingLine(level, category), ""}
		}
	}
	return f.textEnd(f.root.end), []string{headingLine(level, category), ""}
}

// textEnd moves an end back over blank lines.
func (f *File) textEnd(end int) int {
	for end > 0 && isBlank(f.lines[end-1]) {
		end--
	}
	return end
}

// insertBlock inserts lines, if need be with a blank one on either side.
func (f *File) insertBlock(at int, lines []string, apart bool) {
	if apart && at > 0 && !isBlank(f.lines[at-1]) {
		lines = slices.Insert(lines, 0, "")
	}
	if apart && at < len(f.lines) && !isBlank(f.lines[at]) {
		lines = append(lines, "")
	}
	f.splice(at, at, lines...)
}

// splice replaces a range of lines with new ones, and gives them the file's ending.
func (f *File) splice(start, end int, lines ...string) {
	ending := "\n"
	if len(f.lines) > 0 {
		ending = cmp.Or(lineEnding(f.lines[0]), ending)
	}
	if start > 0 && lineEnding(f.lines[start-1]) == "" {
		f.lines[start-1] += ending
	}
	for i := range lines {
		lines[i] += ending
	}
	f.setLines(slices.Replace(f.lines, start, end, lines...))
}

func lineEnding(line string) string { return line[len(strings.TrimRight(line, "\r\n")):] }

// setLines scans again, so that the outline is always what Parse would find.
func (f *File) setLines(lines []string) {
	f.lines, f.outline, f.changed = lines, scan(lines), true
}
