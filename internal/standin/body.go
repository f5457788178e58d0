package standin

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/klauspost/compress/zstd"
)

// maxBody is Anthropic's limit. It holds here for every protocol, before and after decompression.
const maxBody = 32 << 20

var errTooLarge = errors.New("body too large")

// readBody returns a request's body as it came and decompressed.
func readBody(r *http.Request) (raw, body []byte, err error) {
	if raw, err = readLimited(r.Body, r.ContentLength); err != nil {
		// A client that is still sending would see a broken pipe in place of the answer.
		_, _ = io.Copy(io.Discard, r.Body)
		return nil, nil, err
	}
	body, err = decompress(r.Header.Get("Content-Encoding"), raw)
	return raw, body, err
}

func decompress(encoding string, raw []byte) ([]byte, error) {
	switch encoding {
	case "", "identity":
		return raw, nil
	case "gzip":
		r, err := gzip.NewReader(bytes.NewReader(raw))
		if err != nil {
			return nil, err
		}
		return readLimited(r, int64(len(raw)))
	case "zstd":
		r, err := zstd.NewReader(bytes.NewReader(raw), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return readLimited(r, int64(len(raw)))
	}
	return nil, fmt.Errorf("unsupported content encoding %q", encoding)
}

// readLimited reads r, which is known to hold at least size bytes.
func readLimited(r io.Reader, size int64) ([]byte, error) {
	if size > maxBody {
		return nil, errTooLarge
	}
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(r, maxBody+1)); err != nil {
		return nil, err
	}
	if buf.Len() > maxBody {
		return nil, errTooLarge
	}
	return buf.Bytes(), nil
}
