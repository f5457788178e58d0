package main

import (
	"math"
	"math/rand/v2"
	"strings"
)

// commonest are the head of the vocabulary: the words that a search drops, and
// then those that it keeps although they are everywhere.
var commonest = strings.Fields(`the a to of in and for on with when that by from it not after before
	service test build user error file request deploy database cache api config server client data
	job queue release token schema index timeout retry log version branch migration endpoint worker`)

const vocabulary = 30_000

// A corpus makes text whose words follow Zipf's law, the same for the same seed.
type corpus struct {
	*rand.Rand
	ranks *rand.Zipf
}

func newCorpus(seed int) corpus {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return corpus{random, rand.NewZipf(random, 1.05, 2.7, vocabulary-1)}
}

// word spells a rank. Rarer words are longer, and no two share a stem.
func word(rank int) string {
	if rank < len(commonest) {
		return commonest[rank]
	}
	const consonants, vowels = "bdfgklmnprtv", "aeiou"
	var letters []byte
	for ; rank > 0; rank /= len(consonants) * len(vowels) {
		letters = append(letters, consonants[rank%len(consonants)], vowels[rank/len(consonants)%len(vowels)])
	}
	return string(letters) + "k"
}

func (c corpus) words(n int, rank func() int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = word(rank())
	}
	return strings.Join(words, " ")
}

func (c corpus) anyRank() int { return int(c.ranks.Uint64()) }

// statement returns a sentence of 6 to 120 words, 18 at the median.
func (c corpus) statement() string {
	length := int(math.Round(18 * math.Exp(0.5*c.NormFloat64())))
	return c.words(max(6, min(length, 120)), c.anyRank) + "."
}

// queries are the kinds of question that packs are timed with.
var queries = []struct {
	name string
	make func(corpus) string
}{
	{"mixed words", func(c corpus) string { return c.words(4+c.IntN(9), c.anyRank) }},
	{"common words", func(c corpus) string { return c.words(2+c.IntN(4), func() int { return 17 + c.IntN(100) }) }},
	{"rare words", func(c corpus) string { return c.words(2+c.IntN(4), func() int { return 2000 + c.IntN(8000) }) }},
}
