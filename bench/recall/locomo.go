package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// top is how many results are scored.
const top = 10

type conversation struct {
	name      string
	turns     []turn
	questions []question
}

type turn struct {
	session       int
	speaker, text string // the text has the caption of its picture
	time          time.Time
}

type question struct {
	text     string
	category int
	evidence []int // turns
}

var evidenceID = regexp.MustCompile(`D:?(\d+):(\d+)`)

// readLoCoMo keeps the questions of categories 1 to 4 that have evidence.
func readLoCoMo(path string) (conversations []conversation, err error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for _, sample := range gjson.ParseBytes(file).Array() {
		c, said, place := conversation{name: sample.Get("sample_id").Str}, sample.Get("conversation"), map[[2]int]int{}
		for session := 1; said.Get(fmt.Sprint("session_", session)).IsArray(); session++ {
			when, err := time.ParseInLocation("3:04 pm on 2 January, 2006", said.Get(fmt.Sprint("session_", session, "_date_time")).Str, time.Local)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			for _, t := range said.Get(fmt.Sprint("session_", session)).Array() {
				text := t.Get("text").Str
				if caption := t.Get("blip_caption").Str; caption != "" {
					text += " [" + caption + "]"
				}
				for _, id := range idsIn(t.Get("dia_id").Str) {
					place[id] = len(c.turns)
				}
				c.turns = append(c.turns, turn{session, t.Get("speaker").Str, text, when})
			}
		}
		for _, qa := range sample.Get("qa").Array() {
			q := question{text: qa.Get("question").Str, category: int(qa.Get("category").Int())}
			for _, id := range idsIn(qa.Get("evidence").Raw) {
				if at, ok := place[id]; ok && !slices.Contains(q.evidence, at) {
					q.evidence = append(q.evidence, at)
				}
			}
			if q.category >= 1 && q.category <= 4 && q.evidence != nil {
				c.questions = append(c.questions, q)
			}
		}
		if c.questions != nil {
			conversations = append(conversations, c)
		}
	}
	if conversations == nil {
		return nil, fmt.Errorf("%s has no conversations with questions", path)
	}
	return conversations, nil
}

func idsIn(text string) (ids [][2]int) {
	for _, match := range evidenceID.FindAllStringSubmatch(text, -1) {
		session, _ := strconv.Atoi(match[1])
		n, _ := strconv.Atoi(match[2])
		ids = append(ids, [2]int{session, n})
	}
	return ids
}

// A score sums what was found for questions.
type score struct {
	recall, questions [5]float64 // in all, and by category
	reciprocal        float64
	unanswered        int
}

// add takes the turns that were found, the best first.
func (s *score) add(q question, found []int) {
	first := slices.IndexFunc(found, func(turn int) bool { return slices.Contains(q.evidence, turn) })
	if first >= 0 {
		s.reciprocal += 1 / float64(first+1)
	} else if len(found) == 0 {
		s.unanswered++
	}
	missed := slices.DeleteFunc(slices.Clone(q.evidence), func(turn int) bool { return slices.Contains(found, turn) })
	for _, i := range []int{0, q.category} {
		s.recall[i] += 1 - float64(len(missed))/float64(len(q.evidence))
		s.questions[i]++
	}
}

func (s *score) cells() (cells []any) {
	for i := range s.recall {
		cells = append(cells, fmt.Sprintf("%.3f", s.recall[i]/s.questions[i]))
	}
	return append(cells, fmt.Sprintf("%.3f", s.reciprocal/s.questions[0]), s.unanswered)
}
