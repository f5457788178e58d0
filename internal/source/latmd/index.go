package latmd

import (
	"encoding/binary"
	"iter"
	"path"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store/lexicon"
)

// An Index is one folder as it was at one scan. It never changes. The zero value is empty.
type Index struct {
	// Problems says what was left out, and why.
	Problems []error

	files    map[string]*file // by path
	sections []Section
	byRef    map[int64]int
	lexicon  lexicon.Index
}

// Count returns how many files and sections it holds.
func (x *Index) Count() (files, sections int) { return len(x.files), len(x.sections) }

func (x *Index) add(f *file) {
	if x.byRef == nil {
		x.byRef = map[int64]int{}
	}
	for i, s := range f.sections {
		// Two files may differ only in their extension's case, so the path is part of the id.
		x.lexicon.Add(lexicon.Version{Row: int64(len(x.sections)), ID: f.path + s.ID, Terms: f.terms[i]})
		if s.Ref = refOf(s.Text); s.Text != "" {
			x.byRef[s.Ref] = len(x.sections)
		}
		x.sections = append(x.sections, s)
	}
}

func refOf(text string) int64 {
	hash := memory.HashOf(text)
	return int64(binary.BigEndian.Uint64(hash[:]) >> 1)
}

// All yields the sections that have text of their own, by their refs.
func (x *Index) All() iter.Seq2[int64, Section] {
	return func(yield func(int64, Section) bool) {
		for i, s := range x.sections {
			if at, ok := x.byRef[s.Ref]; ok && at == i && !yield(s.Ref, s) {
				return
			}
		}
	}
}

// Has reports whether some section has a ref.
func (x *Index) Has(ref int64) bool {
	_, ok := x.byRef[ref]
	return ok
}

// At returns the section with a ref that the index has.
func (x *Index) At(ref int64) Section { return x.sections[x.byRef[ref]] }

// A Hit is a section that was found, with about the share of the terms that it has.
type Hit struct {
	Section
	Score float64
}

// Search returns the sections with any of the terms in their text or their id, best
// first. A limit of 0 is none.
func (x *Index) Search(terms []string, limit int) (found []Hit) {
	for _, hit := range x.lexicon.Search(lexicon.Query{Audiences: []string{""}, Terms: terms, Limit: limit}) {
		if s := x.sections[hit.Row]; s.Text != "" {
			found = append(found, Hit{s, hit.Score})
		}
	}
	return found
}

// Find returns the section that an id names, in any case. It also takes the other
// spellings of a wiki link: in brackets, with the folder, the extension or the file's
// title, and with the file's name alone if no other has it.
func (x *Index) Find(id string) (Section, error) {
	id = strings.ToLower(memory.OneLine(id))
	if inside, ok := strings.CutPrefix(id, "[["); ok {
		id, _, _ = strings.Cut(strings.TrimSuffix(inside, "]]"), "|")
	}
	id = strings.TrimPrefix(id, Name+"/")
	var exact, titled, short []Section
	for _, s := range x.sections {
		own := strings.ToLower(s.ID)
		file, headings, _ := strings.Cut(own, "#")
		for _, name := range []string{file, file + ".md", path.Base(file)} {
			rest, ok := strings.CutPrefix(id, name)
			switch {
			case !ok || rest != own[len(file):] && rest != strings.TrimSuffix("#"+strings.ToLower(s.title)+"#"+headings, "#"):
				continue
			case id == own:
				exact = append(exact, s)
			case strings.HasPrefix(name, file):
				titled = append(titled, s)
			default:
				short = append(short, s)
			}
			break
		}
	}
	switch {
	case exact != nil || titled != nil:
		return append(exact, titled...)[0], nil
	case len(short) == 1:
		return short[0], nil
	case len(short) > 1:
		return Section{}, memory.ErrAmbiguous
	}
	return Section{}, memory.ErrNotFound
}
