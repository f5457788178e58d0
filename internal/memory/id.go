package memory

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/google/uuid"
)

// Errors of a lookup by id.
var (
	ErrNotFound  = errors.New("not found")
	ErrAmbiguous = errors.New("more than one id starts with it")
)

// The prefixes that tell ids apart where kinds are mixed.
const (
	FactPrefix        = "k:"
	ObservationPrefix = "d:"
	EventPrefix       = "t:"
	EntityPrefix      = "e:"
	SectionPrefix     = "lat:"
)

// SplitID separates an id as a person typed it from its prefix, if it has one.
func SplitID(s string) (prefix, id string) {
	s = strings.ToLower(strings.TrimSpace(s))
	for _, p := range []string{FactPrefix, ObservationPrefix, EventPrefix, EntityPrefix, SectionPrefix} {
		if id, ok := strings.CutPrefix(s, p); ok {
			return p, id
		}
	}
	return "", s
}

// ShortID returns enough of a prefixed id to name it. One made of words stays whole.
func ShortID(id string) string {
	if prefix, _ := SplitID(id); prefix != EntityPrefix && prefix != SectionPrefix {
		id = id[:min(len(id), len("t:1a2b3c4d-5e6f"))]
	}
	return OneLine(id)
}

// NewID returns a random UUID. It is not ordered by time, so that its first few
// characters are enough to name it.
func NewID() string { return uuid.NewString() }

// A Hash stands for text that is not, or no longer, stored.
type Hash [16]byte

// HashOf hashes a sequence of strings, keeping their boundaries.
func HashOf(parts ...string) Hash {
	size := 0
	for _, p := range parts {
		size += binary.MaxVarintLen32 + len(p)
	}
	buf := make([]byte, 0, size)
	for _, p := range parts {
		buf = append(binary.AppendUvarint(buf, uint64(len(p))), p...)
	}
	sum := sha256.Sum256(buf)
	return Hash(sum[:len(Hash{})])
}

// IsZero reports whether h stands for nothing.
func (h Hash) IsZero() bool { return h == Hash{} }

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != 2*len(h) {
		return errors.New("a hash has 32 hexadecimal digits")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// NewEventID returns an id for an event with the given content hash. It starts
// with h.Handle(), so a prompt can cite an event before it is stored.
func NewEventID(h Hash) string {
	id := uuid.New()
	copy(id[:6], h[:])
	return id.String()
}

// Handle is the start of the id of every event whose content hash is h.
func (h Hash) Handle() string {
	return hex.EncodeToString(h[:4]) + "-" + hex.EncodeToString(h[4:6])
}

// ClientID returns an id that a client chose, as it is stored. It is a copy, so it
// does not keep the text that it came from in memory.
func ClientID(id string) string {
	const maxLength = 200
	return strings.Clone(OneLine(Clip(id, maxLength)))
}
