// Package encoder runs BERT models on the processor: embedders, cross-encoders and token
// classifiers, from a folder as the Hugging Face hub publishes it.
package encoder

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/lore/lore/internal/model/encoder/safetensors"
	"github.com/lore/lore/internal/model/encoder/wordpiece"
)

const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer_config.json"
	vocabFile     = "vocab.txt"
	weightsFile   = "model.safetensors"

	minTokens = 5           // a pair with one token of each text
	idleTime  = time.Minute // after which the weights leave the process's resident memory
)

// Files are the names that a model's folder must hold, the large one last.
var Files = []string{configFile, tokenizerFile, vocabFile, weightsFile}

// ErrClosed is the error of a call after [Model.Close].
var ErrClosed = errors.New("the model is closed")

var errNotFinite = errors.New("the model's result is not a number: its weights are damaged")

// A Model is safe for concurrent use. Each call runs on its caller's goroutine alone, and
// gives the same result for the same text whatever else runs. Text past the model's limit
// of tokens is left out.
type Model struct {
	*shared
	limit int
}

// shared is what the views that [Model.Limit] makes have in common.
type shared struct {
	tokenizer *wordpiece.Tokenizer
	network   *network
	passes    sync.Pool
	idle      *time.Timer

	mu   sync.RWMutex      // held for reading while the weights are in use
	file *safetensors.File // nil once closed
}

// Open loads a model. If one of [Files] is missing, the error is [io/fs.ErrNotExist].
func Open(dir string) (*Model, error) {
	s, err := open(dir)
	if err != nil {
		return nil, fmt.Errorf("open the model in %s: %w", dir, err)
	}
	return &Model{shared: s, limit: s.network.Positions}, nil
}

func open(dir string) (*shared, error) {
	c, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	s := &shared{}
	if s.tokenizer, err = readTokenizer(dir); err != nil {
		return nil, err
	}
	if s.tokenizer.Size() > c.Vocabulary {
		return nil, fmt.Errorf("%s has %d tokens, and the model only %d", vocabFile, s.tokenizer.Size(), c.Vocabulary)
	}
	if s.file, err = safetensors.Open(filepath.Join(dir, weightsFile)); err != nil {
		return nil, err
	}
	if s.network, err = load(s.file, c); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", weightsFile, err), s.file.Close())
	}
	s.passes.New = func() any { return &pass{network: s.network} }
	s.idle = time.AfterFunc(idleTime, s.release)
	return s, nil
}

// Dimensions is the length of the vectors that [Model.Embed] returns.
func (m *Model) Dimensions() int { return m.network.Hidden }

// MaxTokens is how many tokens a call reads, the special ones included.
func (m *Model) MaxTokens() int { return m.limit }

// Limit returns the same model, reading at most so many tokens in a call. Time grows about
// in step with tokens, in steps of 8. Closing either model closes both.
func (m *Model) Limit(tokens int) *Model {
	return &Model{shared: m.shared, limit: min(max(tokens, minTokens), m.network.Positions)}
}

// Tokens returns what [Model.Embed] reads of a text, between its two special tokens.
func (m *Model) Tokens(text string) []wordpiece.Token { return m.tokenizer.Encode(text, m.limit) }

// Close waits for the calls under way, and frees the weights.
func (m *Model) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	file := m.file
	if file == nil {
		return nil
	}
	m.file = nil
	m.idle.Stop()
	return file.Close()
}

func (s *shared) release() {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.file != nil {
		s.file.Release()
	}
}

// run passes the input through the network and has read take the result from the pass.
func (s *shared) run(ctx context.Context, in input, read func(*pass) error) (err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.file == nil {
		return ErrClosed
	}
	defer s.idle.Reset(idleTime)

	// Reading a mapped file that was cut short, or whose disk went away, is a fault.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch r := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("%s changed or became unreadable while in use", weightsFile)
		default:
			panic(r)
		}
	}()

	p := s.passes.Get().(*pass)
	defer s.passes.Put(p)
	if err := p.forward(ctx, in); err != nil {
		return err
	}
	return read(p)
}
