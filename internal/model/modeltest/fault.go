package modeltest

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
)

// Status refuses the request.
func Status(code int) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ []byte) { w.WriteHeader(code) }
}

// Cut breaks the connection after n bytes.
func Cut(n int) Fault {
	return func(w http.ResponseWriter, r *http.Request, content []byte) {
		begin(w, r, content, n)
		panic(http.ErrAbortHandler)
	}
}

// Stall falls silent after n bytes, until the client leaves.
func Stall(n int) Fault {
	return func(w http.ResponseWriter, r *http.Request, content []byte) {
		begin(w, r, content, n)
		<-r.Context().Done()
	}
}

// Corrupt changes the file's last byte.
func Corrupt(w http.ResponseWriter, r *http.Request, content []byte) {
	content = bytes.Clone(content)
	content[len(content)-1]++
	serveContent(w, r, content)
}

// IgnoreRange sends the whole file, as some mirrors do.
func IgnoreRange(w http.ResponseWriter, r *http.Request, content []byte) {
	r.Header.Del("Range")
	serveContent(w, r, content)
}

// begin sends the headers of a good answer, and n bytes of it.
func begin(w http.ResponseWriter, r *http.Request, content []byte, n int) {
	from := rangeStart(r)
	w.Header().Set("Content-Length", strconv.Itoa(len(content)-from))
	if from > 0 {
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", from, len(content)-1, len(content)))
		w.WriteHeader(http.StatusPartialContent)
	}
	_, _ = w.Write(content[from:min(from+n, len(content))])
	_ = http.NewResponseController(w).Flush()
}
