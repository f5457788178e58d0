package local

import (
	"io"
	"strings"
	"sync"
	"time"

	"github.com/lore/lore/internal/local/bridge"
)

// A voice is the stream to a client. A nil one, for a client that waits for the whole
// reply, does nothing.
type voice struct {
	begun    chan struct{} // closed before the first byte is written
	watching bool          // the client shows progress

	mu     sync.Mutex
	writer bridge.Writer
	out    io.Writer
	pulse  *time.Timer
	pause  time.Duration
	said   strings.Builder // of the reply under way
	note   string
	open   bool
	ended  bool
}

// newVoice returns a voice that pings after each pause. A CPU can take longer over a
// prompt than clients wait for a sign of life.
func newVoice(w bridge.Writer, out io.Writer, pause time.Duration, watching bool) *voice {
	v := &voice{begun: make(chan struct{}), watching: watching, writer: w, out: out, pause: pause}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.pulse = time.AfterFunc(pause, func() { v.send(func() string { return w.Ping(v.note) }) })
	return v
}

// send writes the events that a function returns, which it calls under the lock.
func (v *voice) send(events func() string) {
	if v == nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.ended {
		return
	}
	text := ""
	if !v.open {
		v.open, text = true, v.writer.Begin()
		close(v.begun)
	}
	if text += events(); text != "" {
		_, _ = io.WriteString(v.out, text) // if the client is gone, the job's context ends
		v.pulse.Reset(v.pause)
	}
	if v.ended {
		v.pulse.Stop()
	}
}

func (v *voice) think(text string) {
	if text != "" {
		v.send(func() string { return v.writer.Think(text) })
	}
}

func (v *voice) say(text string) {
	if text != "" {
		v.send(func() string {
			v.said.WriteString(text)
			return v.writer.Say(text)
		})
	}
}

func (v *voice) wantsProgress() bool { return v != nil && v.watching }

// progress tells a client that asked for it what the job is waiting for, or "" for nothing.
func (v *voice) progress(note string) {
	if v.wantsProgress() {
		v.send(func() string {
			v.note = note
			return v.writer.Ping(note)
		})
	}
}

// restart gives up the reply under way. What was said of it cannot be taken back, so
// if there is any, the reason follows it.
func (v *voice) restart(why string) {
	if v == nil || v.said.Len() == 0 {
		return
	}
	v.say("\n\n" + why + "\n\n")
	v.said.Reset()
}

// end says what is left of a reply, and ends the stream.
func (v *voice) end(r bridge.Reply, lore string) {
	rest, continues := strings.CutPrefix(r.Text, v.said.String())
	if !continues {
		rest = "\n\n" + rest
	}
	v.say(rest)
	v.send(func() string {
		v.ended = true
		return v.writer.End(r, lore)
	})
}

// fail ends the stream with an error response's body, and reports whether it had begun.
func (v *voice) fail(body string) (begun bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.pulse.Stop()
	if v.ended = true; v.open {
		_, _ = io.WriteString(v.out, v.writer.Fail(body))
	}
	return v.open
}
