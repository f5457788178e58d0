package gateway

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

// places finds the project of the owner's requests.
type places struct {
	engine *engine.Engine
	found  *lru.Cache[placeClue, foundPlace]
}

// A placeClue is all that a request says about its project.
type placeClue struct {
	project, remote, workspaces string
	prompt                      uint64
}

type foundPlace struct {
	engine.Place
	at time.Time
}

// placeLifetime is how soon a change to a repository's remote is noticed.
const placeLifetime = 10 * time.Second

func newPlaces(e *engine.Engine) *places {
	found, _ := lru.New[placeClue, foundPlace](1024) // the size is valid
	return &places{e, found}
}

func (p *places) of(ctx context.Context, header http.Header, id identity, h *transcript.History) (engine.Place, error) {
	clue := placeClue{project: strings.TrimSpace(header.Get("X-Lore-Project")), remote: header.Get("X-Lore-Git-Remote")}
	if clue.project == "" {
		clue.workspaces, clue.prompt = id.workspaces.Raw, h.Print(h.Opening(), "system", "instructions")
	}
	if found, ok := p.found.Get(clue); ok && time.Since(found.at) < placeLifetime {
		return found.Place, nil
	}
	place, err := p.find(ctx, clue, id, h)
	if err == nil {
		p.found.Add(clue, foundPlace{place, time.Now()})
	}
	return place, err
}

func (p *places) find(ctx context.Context, clue placeClue, id identity, h *transcript.History) (engine.Place, error) {
	if clue.project != "" {
		return p.engine.PlaceOf(ctx, clue.project, clue.remote)
	}
	dir, remote := workingDir(h, id.client), ""
	if roots := id.workspaces.Map(); len(roots) == 1 {
		for root, workspace := range roots {
			dir, remote = root, workspace.Get("associated_remote_urls.origin").Str
		}
	}
	if !engine.IsAbs(dir) {
		dir = ""
	}
	place, err := p.engine.PlaceOfDir(ctx, strings.Clone(dir), clue.remote)
	if err == nil && place.Dir == "" && clue.remote == "" && remote != "" {
		return p.engine.PlaceOfDir(ctx, dir, remote) // a folder on another machine
	}
	return place, err
}

// dirLines match where clients state their working directory, each in the context
// that it does so, and last in any. A project's own instruction files are in the
// same prompt, and may hold such a line too.
var dirLines = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`\nCurrent working directory: (.+)\s*\z`),
		regexp.MustCompile(`<env>\s*Working directory: (.+)`),
		regexp.MustCompile(`(?s).*environment: *\n[ -]*Primary working directory: ([^\n]+)`),
		regexp.MustCompile(`(?s).*<environment_context>\s*<cwd>([^\n]+?)</cwd>`),
		regexp.MustCompile(`(?m)(?:^[ \t-]*(?:Primary working|Current working|Working) directory: (.+)|<cwd>(.+?)</cwd>)`),
	}
})

// workingDir reads the folder from what the client wrote before the first reply,
// and never from a person's words.
func workingDir(h *transcript.History, client string) string {
	texts := []string{h.Protocol.Instructions(h.Request)}
	for i := range h.Opening() {
		for _, e := range h.Events(i) {
			if e.Origin == memory.FromClient {
				texts = append(texts, e.Text)
			}
		}
	}
	text, lines := strings.Join(texts, "\n"), dirLines()
	if !strings.Contains(text, "orking directory: ") && !strings.Contains(text, "<cwd>") {
		return ""
	}
	if own, ok := map[string]int{"opencode": 1, "claude": 2, "codex": 3}[client]; ok {
		lines = append([]*regexp.Regexp{lines[own]}, lines...)
	}
	for _, line := range lines {
		if m := line.FindStringSubmatch(text); m != nil {
			return strings.TrimSpace(cmp.Or(m[1:]...))
		}
	}
	return ""
}
