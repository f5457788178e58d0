package wire

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A Refusal is why a provider turned a request down.
type Refusal struct {
	Message string
	// Thinking is set when thinking or reasoning in the history was rejected.
	Thinking bool
	// TooLong is set when the prompt does not fit. The rest is in tokens, and zero
	// where the provider does not say. Sent includes Output, the room asked for the
	// reply, where that counts against the limit.
	TooLong             bool
	Limit, Sent, Output int
}

var refusals = sync.OnceValue(func() (p struct{ thinking, tooLong, limit, sent, output *regexp.Regexp }) {
	p.thinking = regexp.MustCompile(`(?i)(signature|bound|binding|modified|must start with|expected).{0,120}thinking|thinking.{0,160}(signature|bound|modified|mismatch)|encrypted.content|'reasoning'.{0,40}(item|required)`)
	p.tooLong = regexp.MustCompile(`(?i)(prompt|input) is too long|context.(length|window|size|limit)|maximum prompt length|too many (input )?tokens|input tokens? (count )?.{0,20}exceed|request_too_large`)
	p.limit = regexp.MustCompile(`(?i)> ([\d,]+)|(?:context length|context window|context size|prompt length|limit|allowed) (?:is |of )?(?:only )?\(?([\d,]{4,})|"n_ctx":\s*(\d+)`)
	p.sent = regexp.MustCompile(`(?i)([\d,]+) (?:tokens |\+ [\d,]+ )>|(?:resulted in|requested(?: about)?|request (?:has|contains)|request) \(?([\d,]{4,})|"n_prompt_tokens":\s*(\d+)`)
	p.output = regexp.MustCompile(`(?i)\+ ([\d,]+) >|([\d,]+) in the (?:completion|output)`)
	return p
})

// Refused reads an error response. Providers agree on no codes for these causes,
// so it goes by their wording.
func Refused(status int, body string) Refusal {
	r := Refusal{Message: strings.TrimSpace(body)}
	if Valid(body) {
		for _, path := range []string{"error.message", "response.error.message", "message", "error", "detail"} {
			if text := gjson.Get(body, path).Str; text != "" {
				r.Message = text
				break
			}
		}
	}
	if status != http.StatusBadRequest && status != http.StatusRequestEntityTooLarge {
		return r
	}
	p, text := refusals(), r.Message+"\n"+body
	if r.TooLong = status == http.StatusRequestEntityTooLarge || p.tooLong.MatchString(text); r.TooLong {
		r.Limit, r.Sent, r.Output = number(p.limit, text), number(p.sent, text), number(p.output, text)
		if strings.Contains(r.Message, " + ") {
			r.Sent += r.Output
		}
	} else {
		r.Thinking = p.thinking.MatchString(text)
	}
	return r
}

// number returns what the one group of re that matched holds.
func number(re *regexp.Regexp, text string) int {
	groups := re.FindStringSubmatch(text)
	if groups == nil {
		return 0
	}
	n, _ := strconv.Atoi(strings.ReplaceAll(strings.Join(groups[1:], ""), ",", ""))
	return n
}
