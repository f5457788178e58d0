package modeltest

import (
	"encoding/json"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
)

// An Endpoint answers POST /v1/embeddings as OpenAI does. To it a text's meaning is its
// words of four letters or more, and the words of one group are the same.
type Endpoint struct {
	URL string // with /v1

	t      testing.TB
	groups []string

	mu     sync.Mutex
	texts  map[string][]string // by model
	hinder http.HandlerFunc
	width  int
}

// NewEndpoint starts one, which stops with the test. A group is words with spaces between.
func NewEndpoint(t testing.TB, groups ...string) *Endpoint {
	e := &Endpoint{t: t, groups: groups, width: 512, texts: map[string][]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/embeddings", e.serve)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	e.URL = server.URL + "/v1"
	return e
}

// Hinder has a handler answer in its place, until it is called with nil.
func (e *Endpoint) Hinder(h http.HandlerFunc) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.hinder = h
}

// SetWidth changes how many dimensions its vectors have.
func (e *Endpoint) SetWidth(n int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.width = n
}

// Texts returns all that a model was asked to embed, in order.
func (e *Endpoint) Texts(model string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.texts[model])
}

func (e *Endpoint) serve(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Model  string
		Input  []string
		Format string `json:"encoding_format"`
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	} else if asked.Model == "" || len(asked.Input) == 0 || slices.Contains(asked.Input, "") || asked.Format != "float" {
		e.t.Errorf("a request that OpenAI would refuse: %+v", asked)
	}
	e.mu.Lock()
	hinder, width := e.hinder, e.width
	if hinder == nil {
		e.texts[asked.Model] = append(e.texts[asked.Model], asked.Input...)
	}
	if e.mu.Unlock(); hinder != nil {
		hinder(w, r)
		return
	}
	var data []any
	for i, text := range slices.Backward(asked.Input) { // the order is not promised
		data = append(data, map[string]any{"object": "embedding", "index": i, "embedding": e.vector(asked.Model, text, width)})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"object": "list", "model": asked.Model, "data": data})
}

// vector differs from model to model.
func (e *Endpoint) vector(model, text string, width int) []float32 {
	v := make([]float32, width)
	v[0] = 0.01
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if i := slices.IndexFunc(e.groups, func(g string) bool { return slices.Contains(strings.Fields(g), word) }); i >= 0 {
			word = e.groups[i]
		}
		if len(word) >= 4 {
			v[1+int(crc32.ChecksumIEEE([]byte(model+word))>>1)%(width-1)] = 1
		}
	}
	return v
}
