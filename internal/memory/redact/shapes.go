package redact

import "strings"

// A shape is a kind of token that its issuer marks with a prefix.
type shape struct {
	prefixes []string
	body     class
	min      int // the body's least length
}

var shapes = []shape{
	{[]string{"sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-"}, base64URL, 12}, // Anthropic, OpenAI, OpenRouter
	{[]string{"sk-"}, base64URL, 20}, // OpenAI and its imitators
	{[]string{"lore_sk_"}, base64URL, 16},
	{[]string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}, base64URL, 20},
	{[]string{"glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"}, base64URL | dot, 20}, // GitLab
	{[]string{"AKIA", "ASIA", "ABIA", "ACCA"}, upper | digit, 16},                             // AWS
	{[]string{"ABSK", "bedrock-api-key-"}, base64, 60},
	{[]string{"AIza", "GOCSPX-"}, base64URL, 28}, // Google
	{[]string{"ya29.", "1//0"}, base64URL | dot, 30},
	{[]string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-"}, base64URL, 16}, // Slack
	{[]string{"hooks.slack.com/services/", "discord.com/api/webhooks/"}, base64 | joiner, 30},
	{[]string{"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"}, base64, 16}, // Stripe
	{[]string{"npm_", "hf_", "gsk_", "r8_", "xai-", "pplx-", "csk-"}, alnum, 30},     // npm and model hosts
	{[]string{"pypi-Ag"}, base64URL, 30},
	{[]string{"nvapi-", "tvly-", "pcsk_", "lsv2_", "sb_secret_", "dckr_pat_", "tskey-", "PMAK-"}, base64URL, 24},
	{[]string{"dop_v1_", "doo_v1_", "shpat_", "shpss_", "sbp_", "dapi", "rubygems_", "pul-"}, hex, 32},
	{[]string{"lin_api_", "ntn_", "nfp_", "sntryu_"}, alnum, 32},
	{[]string{"sntrys_", "glsa_", "glc_", "ATATT", "ops_eyJ", "fm2_"}, base64 | joiner, 32},
	{[]string{"SG.", "hvs.", "hvb.", "dp.pt.", "dp.st."}, base64URL | dot, 40}, // SendGrid, Vault, Doppler
	{[]string{"AGE-SECRET-KEY-"}, base64URL, 40},
}

const jwtPrefix = "eyJ" // {" in base64

var shapeStarts = func() (t trigrams) {
	t.add(jwtPrefix)
	for _, sh := range shapes {
		for _, prefix := range sh.prefixes {
			t.add(prefix)
		}
	}
	return t
}()

// shaped finds the token of a known shape that starts at s[i].
func shaped(s string, i int) span {
	if strings.HasPrefix(s[i:], jwtPrefix) {
		return jwt(s, i)
	}
	for _, sh := range shapes {
		for _, prefix := range sh.prefixes {
			if s[i] != prefix[0] || !strings.HasPrefix(s[i:], prefix) {
				continue
			}
			start := i + len(prefix)
			body := s[start:skip(clip(s, start+window), start, sh.body)]
			if len(body) >= sh.min && !isPhrase(body) {
				return span{i, len(strings.TrimRight(s[:skip(s, start, sh.body)], "."))}
			}
		}
	}
	return span{}
}

// isPhrase reports whether the body of a token is made of short words, as in
// the CSS class sk-fading-circle-wrapper or in sk-ant-your-key-goes-here.
func isPhrase(body string) bool {
	for word := range strings.FieldsFuncSeq(body, func(r rune) bool { return !is(byte(r), alnum) }) {
		if len(word) >= 16 || len(word) >= 6 && has(word, digit) {
			return false
		}
	}
	return !isRandom(body)
}

// jwt finds a signed or encrypted JSON web token: three parts or more.
func jwt(s string, i int) span {
	// Not inside a longer run of base64url, which would be read once per word.
	if is(at(s, i-1), joiner) && is(at(s, i-2), base64URL) {
		return span{}
	}
	header := skip(s, i, base64URL)
	if header-i < 10 || at(s, header) != '.' {
		return span{}
	}
	token := strings.TrimRight(s[i:skip(s, header, base64URL|dot)], ".")
	if strings.Count(token, ".") < 2 {
		return span{}
	}
	return span{i, i + len(token)}
}

// privateKey finds the PEM block whose BEGIN is at s[i]. Its lines may be
// escaped, quoted or numbered and its end cut off, so it follows the runs of
// base64 for as long as they are near each other. Code that merely names the
// header has none.
func privateKey(s string, i int) span {
	const dashes = "-----"
	label, _, ok := strings.Cut(clip(s[i:], window), dashes)
	if !ok || !strings.HasSuffix(s[:i], dashes) || !strings.Contains(label, " PRIVATE KEY") {
		return span{}
	}
	body := i + len(label) + len(dashes)
	key := span{start: i - len(dashes)}
	for j := body; j < len(s) && j < max(body, key.end)+window; {
		switch {
		case strings.HasPrefix(s[j:], dashes+"BEGIN"):
			return key
		case strings.HasPrefix(s[j:], dashes+"END"):
			footer, _, ok := strings.Cut(clip(s[j+len(dashes):], window), dashes)
			if ok && (key.found() || isBase64Lines(s[body:j])) {
				key.end = j + len(footer) + 2*len(dashes)
			}
			return key
		case is(s[j], base64):
			run := skip(s, j, base64)
			if run-j >= 40 || run-j >= 16 && isRandom(s[j:run]) {
				key.end = run
			}
			j = run
		default:
			j++
		}
	}
	return key
}

func isBase64Lines(s string) bool {
	data := strings.NewReplacer(`\n`, "", `\r`, "", `\`, "", "\n", "", "\r", "").Replace(s)
	return data != "" && only(data, base64)
}

// urlPassword finds the password in the authority that starts at s[i].
func urlPassword(s string, i int) span {
	end := i
	for end < len(s) && s[end] != '/' && !is(s[end], stop) {
		end++
	}
	n := strings.LastIndexByte(s[i:end], '@')
	if n < 0 {
		return span{}
	}
	user, password, ok := strings.Cut(s[i:i+n], ":")
	switch {
	case strings.ContainsAny(user, "?#,["):
		return span{}
	case is(at(password, 0), digit) && at(password, skip(password, 0, digit)) == '?': // a port, then a query
		return span{}
	case !ok && len(user) >= 20 && isRandom(user): // a token in the user's place
		return span{i, i + n}
	case isReference(password), isMask(password):
		return span{}
	}
	return span{i + len(user) + 1, i + n}
}
