package tools

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The fields of a tool, and how much a word in each says about what the tool is for.
const (
	nameField = iota
	descriptionField
	parameterField // names and allowed values
	detailField    // the parameters' descriptions
	fields
)

var fieldWeights = [fields]float64{3, 1.5, 1, 0.5}

const (
	// k1 and b are BM25's usual constants.
	k1, b = 1.2, 0.75
	// floor is the share of the best score under which a tool is not worth its tokens.
	floor = 0.15
	// maxQuery is how much of each end of a long prompt is read, and maxField how much
	// of a field, in bytes.
	maxQuery, maxField = 4 << 10, 16 << 10
	// maxDepth is how far into a schema words are looked for.
	maxDepth = 12
)

// fillers say nothing of a task, yet are rare enough in descriptions to score.
const fillers = `a about all also am an and any are as at be been but by can could d did do does for from had has have hello help
	here hi how i if in into is it its just know like ll m me might my need of on or our please s should so some t tell thanks that
	the their them then there these they this those to us ve want was we were what when where which who will with would you your`

// An index ranks tools by BM25F: a word's counts in the fields are weighed and scaled
// by each field's length, and saturate together.
type index struct {
	terms    func(string) string
	postings map[string][]posting
	size     int
}

type posting struct {
	tool  int
	count float64
}

func newIndex(tools []Tool, terms func(string) string) index {
	x := index{terms, map[string][]posting{}, len(tools)}
	words := make([][fields][]string, len(tools))
	var mean [fields]float64
	for i, tool := range tools {
		var parameters, details strings.Builder
		describe(gjson.Parse(tool.Schema), &parameters, &details, maxDepth)
		for field, text := range [fields]string{tool.Name, tool.Description, parameters.String(), details.String()} {
			words[i][field] = strings.Fields(terms(text[:min(len(text), maxField)]))
			mean[field] += float64(len(words[i][field])) / float64(len(tools))
		}
	}
	for i := range words {
		for field, list := range words[i] {
			for _, word := range list {
				x.count(word, i, fieldWeights[field]/(1-b+b*float64(len(list))/mean[field]))
			}
		}
	}
	for word := range strings.FieldsSeq(terms(fillers)) {
		delete(x.postings, word)
	}
	return x
}

func (x index) count(word string, tool int, count float64) {
	if list := x.postings[word]; len(list) > 0 && list[len(list)-1].tool == tool {
		list[len(list)-1].count += count
	} else {
		x.postings[word] = append(list, posting{tool, count})
	}
}

// describe collects a schema's own words, without its keywords.
func describe(schema gjson.Result, parameters, details *strings.Builder, depth int) {
	if depth == 0 || schema.Type != gjson.JSON {
		return
	}
	for key, value := range schema.ForEach {
		switch key.Str {
		case "description", "title":
			details.WriteString(value.Str + " ")
		case "enum", "const":
			parameters.WriteString(value.Raw + " ")
		case "properties", "$defs", "definitions":
			for name, property := range value.ForEach {
				parameters.WriteString(name.Str + " ")
				describe(property, parameters, details, depth-1)
			}
		default:
			describe(value, parameters, details, depth-1)
		}
	}
}

// search returns the positions of the best tools. Of equals the earlier comes first.
func (x index) search(text string, limit int) (best []int) {
	if len(text) > 2*maxQuery {
		text = text[:maxQuery] + " " + text[len(text)-maxQuery:]
	}
	scores := make([]float64, x.size)
	for _, word := range slices.Compact(slices.Sorted(strings.FieldsSeq(x.terms(text)))) {
		if strings.Trim(word, "0123456789") == "" { // an argument, which matches examples by chance
			continue
		}
		list := x.postings[word]
		idf := math.Log(1 + (float64(x.size-len(list))+0.5)/(float64(len(list))+0.5))
		for _, p := range list {
			scores[p.tool] += idf * p.count / (k1 + p.count)
		}
	}
	top := slices.Max(append(scores, 0))
	for i, score := range scores {
		if score > floor*top {
			best = append(best, i)
		}
	}
	slices.SortStableFunc(best, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	return best[:min(len(best), limit)]
}
