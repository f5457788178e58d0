// Package ui is the dashboard: pages rendered on the server, which work without
// JavaScript. Like every door it only translates, and the engine enforces access.
//
// Only a POST changes anything. The server has turned away other origins' requests
// before they arrive here.
package ui

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/lore/lore/internal/local"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

// Root is the path under which the dashboard is served.
const Root = "/ui"

// Options configure the dashboard.
type Options struct {
	Engine  *engine.Engine
	Local   *local.Upstream
	Version string
	// Credential returns the key that a request carries outside its cookie, if any.
	Credential func(*http.Request) string
	// Holder returns who holds a key, which may be empty. It is nil for the machine's owner.
	Holder func(ctx context.Context, secret string) (*engine.Actor, error)
	// OwnerKey is a key of that owner.
	OwnerKey string
}

// Serves reports whether a request is for the dashboard.
func Serves(r *http.Request) bool {
	return r.URL.Path == Root || strings.HasPrefix(r.URL.Path, Root+"/")
}

// projectRoutes are served under /ui/projects/ID, and under /ui for the project that
// was active last.
var projectRoutes = map[string]func(*visit) error{
	"GET /{$}": (*visit).overview,

	"GET /knowledge":              (*visit).knowledge,
	"GET /knowledge/new":          (*visit).newFact,
	"POST /knowledge/new":         (*visit).addFact,
	"GET /knowledge/{id}":         (*visit).fact,
	"GET /knowledge/{id}/edit":    (*visit).editFact,
	"POST /knowledge/{id}/edit":   (*visit).amendFact,
	"GET /knowledge/{id}/delete":  (*visit).askToDeleteFact,
	"POST /knowledge/{id}/delete": (*visit).deleteFact,
	"POST /knowledge/{id}/review": (*visit).reviewFact,

	"GET /conversations":              (*visit).conversations,
	"GET /conversations/{id}":         (*visit).conversation,
	"GET /conversations/{id}/delete":  (*visit).askToDeleteConversation,
	"POST /conversations/{id}/delete": (*visit).deleteConversation,
	"GET /requests/{id}":              (*visit).request,
	"GET /events/{id}":                (*visit).event,
	"GET /events/{id}/text":           (*visit).eventText,
	"GET /observations/{id}":          (*visit).observation,
	"GET /observations/{id}/delete":   (*visit).askToDeleteObservation,
	"POST /observations/{id}/delete":  (*visit).deleteObservation,

	"GET /search": (*visit).search,

	"GET /review":                  (*visit).review,
	"POST /conflicts/{id}/resolve": (*visit).resolve,
	"GET /agents":                  (*visit).agents,
	"POST /agents":                 (*visit).setTrust,
	"POST /keys":                   (*visit).createKey,
	"GET /keys/{id}/revoke":        (*visit).askToRevoke,
	"POST /keys/{id}/revoke":       (*visit).revoke,
	"GET /runs":                    (*visit).runs,
	"GET /runs/{run}":              (*visit).run,
	"GET /runs/{run}/packs/{id}":   (*visit).pack,
	"GET /state":                   (*visit).state,

	"GET /models": (*visit).models,

	"GET /erase":          (*visit).erase,
	"GET /erase/confirm":  (*visit).askToClear,
	"POST /erase/confirm": (*visit).clear,
}

// openRoutes need no key.
var openRoutes = map[string]func(*visit) error{
	"GET /static/{name}": (*visit).static,
	"GET /sign-in":       (*visit).askToSignIn,
	"POST /sign-in":      (*visit).signIn,
	"POST /sign-out":     (*visit).signOut,
	"POST /tickets":      (*visit).issueTicket,
}

// headers go with every answer. With no inline script or style allowed, even markup that
// escaped a template could neither run nor load anything.
var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin", // with none at all, a form's Origin would be "null"
	"X-Content-Type-Options":       "nosniff",
}

// maxForm has room for the longest fact, percent-encoded.
const maxForm = 4 * engine.MaxContent

// New returns the handler of the requests for which Serves is true.
func New(options Options) http.Handler {
	routes := sync.OnceValue(func() *http.ServeMux { return newMux(&options) }) // most servers never need it
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		routes().ServeHTTP(w, r)
	})
}

func newMux(options *Options) *http.ServeMux {
	mux := http.NewServeMux()
	handle := func(route, under string, steps ...func(*visit) error) {
		method, path, _ := strings.Cut(route, " ")
		mux.HandleFunc(method+" "+under+path, func(w http.ResponseWriter, r *http.Request) {
			v := &visit{Options: options, ctx: r.Context(), w: w, r: r}
			for _, step := range steps {
				if err := step(v); err != nil {
					v.fail(err)
					return
				}
			}
		})
	}
	for route, serve := range openRoutes {
		handle(route, Root, (*visit).readForm, serve)
	}
	for route, serve := range projectRoutes {
		handle(route, Root+"/projects/{project}", (*visit).admit, (*visit).readForm, serve)
		if strings.HasPrefix(route, http.MethodGet) { // a change always names its project
			handle(route, Root, (*visit).admit, serve)
		}
	}
	handle("GET ", Root, (*visit).admit, (*visit).overview)
	handle("GET /", Root, (*visit).admit, func(*visit) error { return memory.Refuse(memory.NotFound, "there is no such page") })
	return mux
}

// ProjectPath returns the path of a project's overview.
func ProjectPath(project string) string { return Root + "/projects/" + url.PathEscape(project) + "/" }
