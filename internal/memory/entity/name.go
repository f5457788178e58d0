package entity

import (
	"strings"
	"unicode"
)

// maxWords is the most words in a name, and maxName its length in bytes.
const (
	maxWords = 4
	maxName  = 80
)

// A wordSet holds words in lower case.
type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (s wordSet) has(word string) bool { return s[strings.ToLower(word)] }

var (
	determiners = setOf("the our")
	// sorts say what a thing is, and so show that the word before them is its name.
	sorts = setOf(`service server api app daemon worker gateway cluster database db queue pipeline dashboard frontend backend
		repo repository package library module project tool cli bot team group squad`)
	// common words are in no name.
	common = setOf(`a about after again all also always an and another any anyone anything are as at be because been before being both but by
		can can't could currently did do does doesn't don't each either else every everyone everything for formerly from had has have he her here
		him his how i if in instead into is isn't it it's its just let's longer many may maybe me might more most much must my neither never no
		nobody none nor not nothing now of often on once one only or other our please probably rarely really same she should so some someone
		something sometimes still than that that's the their them then there these they this those through to too twice until up us usually
		very via was we were what whatever when where whether which while who whoever why will with without would yet you your
		add build check create delete deploy fix make remove rename restart run see test try update use
		class code context file function method script state stuff thing things`)
)

// Key is what tells names apart: their Words, with dashes between them.
func Key(name string) string { return strings.ReplaceAll(Words(name), " ", "-") }

// Words returns a name's words in lower case, without an article, and without
// "service", which people add and leave out at will.
func Words(name string) string {
	words := wordsOf(name)
	if len(words) > 1 && determiners[words[0]] {
		words = words[1:]
	}
	if last := len(words) - 1; last > 0 && words[last] == "service" {
		words = words[:last]
	}
	return strings.Join(words, " ")
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '+' || r == '#' }

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !inWord(r) })
}

func quoted(token string) bool {
	return len(token) > 2 && strings.ContainsRune("`\"“", []rune(token)[0])
}

func capitalised(token string) bool { return unicode.IsUpper([]rune(token)[0]) }

// coined reports whether a token cannot be an ordinary word: bill-svc, k8s, gRPC.
func coined(token string) bool {
	return quoted(token) || strings.ContainsAny(token, "-_./@0123456789") || strings.ContainsFunc(token[1:], unicode.IsUpper)
}

func nameable(token string) bool {
	return quoted(token) || !common.has(strings.ReplaceAll(token, "’", "'")) && strings.ContainsFunc(token, unicode.IsLetter)
}

// A name is some tokens of a sentence. It is sure if its form shows that it is one.
type name struct {
	text string
	sure bool
}

// nameOf reads all of the tokens as one name. Several words are one only after an
// article, before a sort, or with capitals.
func nameOf(tokens []string) (n name, ok bool) {
	article := len(tokens) > 1 && determiners.has(tokens[0])
	if article {
		tokens = tokens[1:]
	}
	if len(tokens) == 0 || len(tokens) > maxWords || len(tokens) == 1 && sorts.has(tokens[0]) {
		return n, false
	}
	capitals, words := true, make([]string, len(tokens))
	for i, token := range tokens {
		if !nameable(token) {
			return n, false
		}
		capitals, words[i] = capitals && capitalised(token), strings.Trim(token, "`\"“”")
	}
	n.text = strings.Join(words, " ")
	n.sure = sorts.has(tokens[len(tokens)-1]) || capitals && len(tokens) > 1 || len(tokens) == 1 && coined(tokens[0])
	return n, plausible(n.text) && (n.sure || article || len(tokens) == 1)
}

func plausible(name string) bool {
	return len(name) <= maxName && len(strings.Fields(name)) <= maxWords && len(Key(name)) > 1 && !strings.ContainsAny(name, "[]<>\n")
}

// namesOf reads all of the tokens as a list of names.
func namesOf(tokens []string) (names []name) {
	start := 0
	for i := range len(tokens) + 1 {
		if i < len(tokens) && tokens[i] != "," && tokens[i] != "and" && tokens[i] != "or" {
			continue
		}
		if i > start {
			n, ok := nameOf(tokens[start:i])
			if !ok {
				return nil
			}
			names = append(names, n)
		}
		start = i + 1
	}
	return names
}

// nameEnding returns the longest name that the tokens end in. It is also sure if
// nothing but an article or punctuation stands before it.
func nameEnding(tokens []string) (name, bool) {
	for start := max(0, len(tokens)-maxWords-1); start < len(tokens); start++ {
		article := determiners.has(tokens[start])
		// In "ping billing service" nothing shows where the name starts.
		if n, ok := nameOf(tokens[start:]); ok && (article || len(tokens)-start <= 2 || capitalised(tokens[start+1])) {
			n.sure = n.sure || article || start == 0 || tokens[start-1] == ":"
			return n, true
		}
	}
	return name{}, false
}

// nameStarting returns the name that the tokens start with, if it is clear where it ends.
func nameStarting(tokens []string) (name, bool) {
	for end := min(len(tokens), maxWords+1); end > 0; end-- {
		if n, ok := nameOf(tokens[:end]); ok && (n.sure || end == len(tokens) || !nameable(tokens[end])) {
			return n, true
		}
	}
	return name{}, false
}
