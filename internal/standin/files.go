package standin

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// file is an upload to OpenAI, or a batch's results.
type file struct {
	purpose string
	content []byte
}

// Files returns the ids of the files that were uploaded or written by a batch, and not deleted.
func (p *Provider) Files() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.files))
}

func (p *Provider) file(id string) (file, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f, ok := p.files[id]
	return f, ok
}

func (p *Provider) addFile(f file) (id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id = newID("file-")
	p.files[id] = f
	return id
}

func (p *Provider) serveFiles(x *exchange, route, id string) ([]byte, *refusal) {
	if route == "POST" {
		return p.upload(x)
	}
	switch f, found := p.file(id); {
	case found && route == "GET /id/content":
		return f.content, nil
	case found && route == "DELETE /id":
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.files, id)
		return encode(object{"id": id, "object": "file", "deleted": true}), nil
	case !found && id != "":
		return nil, notFound("No such File object: %s", id)
	}
	return nil, notFound("Invalid URL (%s %s)", x.Method, x.Path)
}

func (p *Provider) upload(x *exchange) ([]byte, *refusal) {
	form := &http.Request{Method: x.Method, Header: x.Header, Body: io.NopCloser(bytes.NewReader(x.Body))}
	if err := form.ParseMultipartForm(maxBody); err != nil {
		return nil, invalid("The body is not a multipart form: %v", err)
	}
	part, header, err := form.FormFile("file")
	if err != nil {
		return nil, missingParam("file")
	}
	defer part.Close()
	content, err := io.ReadAll(part)

	purpose, anchor := form.FormValue("purpose"), form.FormValue("expires_after[anchor]")
	seconds, _ := strconv.Atoi(form.FormValue("expires_after[seconds]"))
	switch {
	case purpose == "":
		return nil, missingParam("purpose")
	case err != nil, purpose == "batch" && !strings.HasSuffix(header.Filename, ".jsonl"):
		return nil, invalidParam("file", "", "Invalid file format for Batch API. Must be .jsonl")
	case (anchor != "" || seconds != 0) && (anchor != "created_at" || seconds < 3600 || seconds > 30*24*3600):
		return nil, invalidParam("expires_after", "invalid_value", "A file expires from one hour to 30 days after created_at.")
	}
	return encode(object{
		"id": p.addFile(file{purpose, content}), "object": "file", "purpose": purpose,
		"filename": header.Filename, "bytes": len(content), "created_at": x.start.Unix(),
	}), nil
}
