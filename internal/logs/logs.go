// Package logs is the server's log: lines of JSON in a file of bounded size, which
// several processes may share.
//
// Whoever logs leaves out what was said in a conversation. This package sees to
// credentials, and to the words of others that an error repeats.
package logs

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/redact"
)

// Path is where the servers of a database write their log.
func Path(env config.Env) string { return filepath.Join(filepath.Dir(env.DBPath), "lore.log") }

// New returns a logger that writes to the file at path, and as text to a console, unless
// that is nil. Only the file gets the lines of the level Debug.
func New(path string, console io.Writer) *slog.Logger {
	var handler slog.Handler = slog.NewJSONHandler(&file{path: path, limit: maxSize}, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: clean})
	if console != nil {
		handler = slog.NewMultiHandler(handler, slog.NewTextHandler(console, &slog.HandlerOptions{ReplaceAttr: clean}))
	}
	return slog.New(handler)
}

// IsLog reports whether a stream is the file at path, as a background server's are.
func IsLog(stream io.Writer, path string) bool {
	f, ok := stream.(*os.File)
	if !ok {
		return false
	}
	opened, err := f.Stat()
	named, missing := os.Stat(path)
	return err == nil && missing == nil && os.SameFile(opened, named)
}

// An echo is an error that repeats what a provider said, which may repeat a prompt.
type echo interface {
	error
	Echoed() string
}

// maxValue has room for a stack trace.
const maxValue = 8 << 10

func clean(_ []string, a slog.Attr) slog.Attr {
	switch value := a.Value.Any().(type) {
	case string:
		return slog.String(a.Key, memory.Clip(redact.Text(value), maxValue))
	case error:
		return clean(nil, slog.String(a.Key, withoutEchoes(value.Error(), value)))
	}
	return a
}

// withoutEchoes takes out of a text what an error, or any that it wraps, repeats.
func withoutEchoes(text string, err error) string {
	if e, ok := err.(echo); ok && e.Echoed() != "" { //nolint:errorlint // this is the walk
		text = strings.ReplaceAll(text, e.Echoed(), "[the provider's words, which `lore status` shows]")
	}
	wrapped := []error{errors.Unwrap(err)}
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // likewise
		wrapped = joined.Unwrap()
	}
	for _, cause := range wrapped {
		if cause != nil {
			text = withoutEchoes(text, cause)
		}
	}
	return text
}
