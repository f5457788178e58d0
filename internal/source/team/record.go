package team

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"filippo.io/age"
)

// A kind is what a record does.
type kind string

const (
	kindFound    kind = "found"    // the first record: its signer is the first admin
	kindInvite   kind = "invite"   // an admin names someone, and the key of their invitation
	kindJoin     kind = "join"     // signed with that key: the keys that take its place
	kindWelcome  kind = "welcome"  // a member hands a newcomer the entries so far
	kindRemove   kind = "remove"   // an admin removes someone, or a member leaves
	kindShare    kind = "share"    // a new entry, or a revision of the signer's
	kindWithdraw kind = "withdraw" // its author or an admin takes an entry back
)

// A record is one step of a team's log. On the relay it is its signature and its JSON,
// encrypted to the team's envelope key.
type record struct {
	Kind kind `json:"kind"`
	// After is the whole log before it, so it is good at one position of one log.
	After  Checkpoint        `json:"after"`
	Signer ed25519.PublicKey `json:"signer"`

	Name      string            `json:"name,omitzero"` // of the member that it is about
	Key       ed25519.PublicKey `json:"key,omitzero"`
	Recipient string            `json:"recipient,omitzero"`
	Terms     Terms             `json:"terms,omitzero"`

	Entry  int64  `json:"entry,omitzero"`  // the position where it was first shared
	Digest string `json:"digest,omitzero"` // of a share's plaintext
	// Through is the position up to which a welcome covers the entries.
	Through int64 `json:"through,omitzero"`
	// Sealed is a share's plaintext, encrypted to the members, or a welcome's list of
	// them, encrypted to the newcomer.
	Sealed []byte `json:"sealed,omitzero"`
}

// Terms are what an invitation offers.
type Terms struct {
	Admin bool `json:"admin,omitzero"`
	// Confirm has the newcomer wait until an admin has compared fingerprints.
	Confirm bool      `json:"confirm,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

// signingContext keeps a signature from meaning anything outside this protocol.
const signingContext = "lore team record v1\n"

// encode signs a record and returns it as the relay holds it.
func (r record) encode(signer ed25519.PrivateKey, envelope *age.HybridIdentity) (string, error) {
	r.Signer = publicKey(signer)
	body, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	signature := ed25519.Sign(signer, append([]byte(signingContext), body...))
	data, err := seal(append(signature, body...), envelope.Recipient())
	return base64.StdEncoding.EncodeToString(data), err
}

// decode returns a record whose signature is good. Whose it is, the log decides.
func decode(encoded string, envelope *age.HybridIdentity) (r record, ok bool) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		data, err = unseal(data, envelope)
	}
	if err != nil || len(data) < ed25519.SignatureSize {
		return r, false
	}
	signature, body := data[:ed25519.SignatureSize], data[ed25519.SignatureSize:]
	return r, json.Unmarshal(body, &r) == nil && len(r.Signer) == ed25519.PublicKeySize &&
		ed25519.Verify(r.Signer, append([]byte(signingContext), body...), signature)
}

func seal(plaintext []byte, to ...age.Recipient) ([]byte, error) {
	sealed, err := age.EncryptReader(bytes.NewReader(plaintext), to...)
	if err != nil {
		return nil, fmt.Errorf("encrypt: %w", err)
	}
	return io.ReadAll(sealed)
}

func unseal(sealed []byte, identity age.Identity) ([]byte, error) {
	plaintext, err := age.Decrypt(bytes.NewReader(sealed), identity)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plaintext)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// A Checkpoint stands for a log up to a position. Members who have the same have seen the
// same records in the same order.
type Checkpoint struct {
	Position int64
	Hash     [sha256.Size]byte
}

// origin is the checkpoint of a team's empty log.
func origin(team string) Checkpoint {
	return Checkpoint{Hash: sha256.Sum256([]byte(signingContext + team))}
}

func (c Checkpoint) next(encoded string) Checkpoint {
	return Checkpoint{c.Position + 1, sha256.Sum256(append(c.Hash[:], encoded...))}
}

func (c Checkpoint) String() string { return fmt.Sprintf("%d:%x", c.Position, c.Hash) }

// MarshalText implements encoding.TextMarshaler.
func (c Checkpoint) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Checkpoint) UnmarshalText(text []byte) error {
	number, digits, _ := strings.Cut(strings.TrimSpace(string(text)), ":")
	position, err := strconv.ParseUint(number, 10, 62)
	hash, unfit := hex.DecodeString(digits)
	if err != nil || unfit != nil || len(hash) != sha256.Size {
		return errors.New("a checkpoint is a number, a colon and 64 hexadecimal digits, as `lore team status` shows it")
	}
	*c = Checkpoint{int64(position), [sha256.Size]byte(hash)}
	return nil
}
