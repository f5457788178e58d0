package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// MaxBody is the largest request body, before and after decompression.
const MaxBody = 256 << 20

var errTooLarge = fmt.Errorf("the request is larger than %d MB", MaxBody>>20)

// A body is a request's body, as it came and as JSON.
type body struct {
	raw      []byte
	encoding string
	plain    []byte // nil if raw cannot be decompressed
}

func readBody(r *http.Request) (body, error) {
	if r.ContentLength > MaxBody {
		return body{}, errTooLarge
	}
	raw, err := readAll(r.Body, r.ContentLength)
	if err != nil {
		return body{}, err
	}
	b := body{raw: raw, encoding: encodingOf(r.Header), plain: raw}
	if b.encoding == "" {
		return b, nil
	}
	if b.plain, err = inflate(b.encoding, raw); errors.Is(err, errTooLarge) {
		return body{}, err
	}
	return b, nil // what Lore cannot read, the provider may
}

// readAll reads up to MaxBody bytes, with one allocation if size is right.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size >= 0 {
		data := make([]byte, size)
		_, err := io.ReadFull(r, data)
		return data, err
	}
	data, err := io.ReadAll(io.LimitReader(r, MaxBody+1))
	if len(data) > MaxBody {
		return nil, errTooLarge
	}
	return data, err
}

// inflate decompresses raw. Past a usual size it first only measures, so that a
// small body that inflates without end costs no memory.
func inflate(encoding string, raw []byte) ([]byte, error) {
	const usual = 16 << 20
	r, err := decompress(encoding, bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	start, err := io.ReadAll(io.LimitReader(r, usual))
	if err != nil {
		return nil, err
	}
	rest, err := io.CopyN(io.Discard, r, MaxBody-usual+1)
	switch {
	case err == nil:
		return nil, errTooLarge
	case !errors.Is(err, io.EOF):
		return nil, err
	case rest == 0:
		return start, nil
	}
	again, err := decompress(encoding, bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	defer again.Close()
	return readAll(again, usual+rest)
}

func encodingOf(h http.Header) string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(h.Get("Content-Encoding"))), "identity")
}

func decompress(encoding string, r io.Reader) (io.ReadCloser, error) {
	switch encoding {
	case "gzip", "x-gzip":
		return gzip.NewReader(r)
	case "zstd":
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxBody/2))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, fmt.Errorf("unknown encoding %q", encoding)
}

var zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2)) // the options are valid
	return encoder
})

// attach gives a request an edited body, compressed as the client's was, or the
// client's own bytes if there are no pieces.
func (b body) attach(out *http.Request, pieces []string) {
	// Up to this size a copy is cheaper than what the transport does with a reader
	// that it does not know: it sends the header in a packet of its own.
	const small = 256 << 10
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	read := func() io.Reader {
		readers := make([]io.Reader, len(pieces))
		for i, piece := range pieces {
			readers[i] = strings.NewReader(piece)
		}
		return io.MultiReader(readers...)
	}
	if pieces == nil || size <= small || b.encoding != "" {
		raw := b.encode(pieces, size)
		size, read = len(raw), func() io.Reader { return bytes.NewReader(raw) }
	}
	if out.ContentLength = int64(size); size > 0 {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(read()), nil }
		out.Body, _ = out.GetBody()
	}
}

func (b body) encode(pieces []string, size int) []byte {
	if pieces == nil {
		return b.raw
	}
	plain := make([]byte, 0, size)
	for _, piece := range pieces {
		plain = append(plain, piece...)
	}
	switch b.encoding {
	case "":
		return plain
	case "zstd":
		return zstdEncoder().EncodeAll(plain, nil)
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	_, _ = w.Write(plain)                                // a Buffer does not fail
	w.Close()
	return packed.Bytes()
}

// readable makes a response's body plain, should a provider compress it unasked.
// It reports false if that cannot be done.
func readable(resp *http.Response) bool {
	encoding := encodingOf(resp.Header)
	if encoding == "" {
		return true
	}
	plain, err := decompress(encoding, resp.Body)
	if err != nil {
		return false
	}
	resp.Header.Del("Content-Encoding")
	resp.Header.Del("Content-Length")
	setBody(resp, plain)
	return true
}

// setBody makes a response read from r, and still close its connection.
func setBody(resp *http.Response, r io.Reader) {
	resp.Body = struct {
		io.Reader
		io.Closer
	}{r, resp.Body}
}

// peek returns up to limit bytes of a response's body and whether that is all of
// it. The body can then be read from its start again.
func peek(resp *http.Response, limit int64) (start string, whole bool) {
	var text strings.Builder
	_, err := io.CopyN(&text, resp.Body, limit)
	rest := io.Reader(resp.Body)
	if err != nil {
		rest = failing{err}
	}
	setBody(resp, io.MultiReader(strings.NewReader(text.String()), rest))
	return text.String(), errors.Is(err, io.EOF)
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
