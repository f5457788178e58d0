package worker

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
)

// login matches the tokens of a subscription or an OAuth session: Claude's, a JWT (ChatGPT's), Google's
// and GitHub Copilot's. They are issued for the maker's own client, so Lore spends none of them.
var login = regexp.MustCompile(`^(sk-ant-(oat|ort|sid)|eyJ[\w-]*\.[\w-]*\.|ya29\.|gh[ou]_|tid=)`)

func checkKey(key string) error {
	switch {
	case login.MatchString(key):
		return errors.New("this is a subscription login; use an API key from the provider's console")
	case strings.HasPrefix(key, "lore_sk_"):
		return errors.New("this is a key to Lore, not to a provider")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("it holds a space or a character that no key has")
	}
	return nil
}

// PlainKey returns the provider's API key from a client's request headers. It finds none in a request
// that shows any sign of a subscription login, and never returns a key to Lore itself.
//
// The key is good only for the upstream that the request was addressed to.
func PlainKey(h http.Header) (key string, ok bool) {
	scheme, bearer, _ := strings.Cut(h.Get("Authorization"), " ")
	if bearer = strings.TrimSpace(bearer); !strings.EqualFold(scheme, "Bearer") {
		bearer = ""
	}
	betas := strings.Join(h.Values("Anthropic-Beta"), ",")
	if login.MatchString(bearer) || h.Get("Chatgpt-Account-Id") != "" || strings.Contains(betas, "oauth-") {
		return "", false
	}
	for _, key := range []string{strings.TrimSpace(h.Get("X-Api-Key")), bearer} {
		if key != "" && checkKey(key) == nil {
			return key, true
		}
	}
	return "", false
}
