package exact

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	noun = `(?:(?:the|this) (?:string|word|text|sentence|phrase):? )?`
	// quoted is an operand whose ends are certain.
	quoted = noun + `(?P<text>"[^"\\]+"|'[^'\\]+'|“[^“”\\]+”|` + "`[^`\\\\]+`)"
	// word also takes a bare word that is announced as one, unless it is a qualifier.
	word   = `(?:` + quoted + `|the (?:word|string) (?P<text>[a-z]+))`
	within = ` (?:are there in|are in|is in|in) `
)

// A chore is done on the operand that its pattern captures as "text".
type chore struct {
	pattern func() *regexp.Regexp
	do      func(text string) (string, bool)
}

var chores = []chore{
	{pattern(`reverse:? ` + word + `|(?:spell|write) ` + word + ` backwards?`), reverseWord},
	{pattern(`reverse the (?:string|characters (?:in|of)):? ` + quoted), func(s string) (string, bool) { return reversed(s), isASCII(s) }},
	{pattern(inCase(`upper[- ]?case|all caps`)), func(s string) (string, bool) { return strings.ToUpper(s), isASCII(s) }},
	{pattern(inCase(`lower[- ]?case`)), func(s string) (string, bool) { return strings.ToLower(s), isASCII(s) }},
	{pattern(counting(`characters`) + `|(?:what is |what's )?the length of the (?:string|word) ` + quoted), countCharacters},
	{pattern(counting(`letters`)), countLetters},
	{pattern(counting(`words`)), countWords},
	{pattern(`is ` + word + ` a palindrome`), palindrome},
	{pattern(`base64[- ]encode:? ` + quoted + `|(?:encode|convert) ` + quoted + ` (?:in|to|as|into) base64`), encodeBase64},
	{pattern(`(?:base64[- ]decode|decode (?:this |the )?base64):? ` + quoted + `|decode ` + quoted + ` from base64`), decodeBase64},
	{pattern(`(?:what is |what's )?(?:the )?sha-?256 (?:hash )?of ` + quoted), func(s string) (string, bool) { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))), true }},
}

func inCase(name string) string {
	return `(?:` + name + `):? ` + word + `|(?:convert|change|make|put|write) ` + word + ` (?:to |in |into )?(?:` + name + `)`
}

func counting(things string) string {
	return `(?:how many|count the|count the number of) ` + things + within + word
}

var letterCount = pattern(`how many (?:times does the letter ['"]?([a-z])['"]? (?:appear|occur) in |(?:letter )?(?:['"]([a-z])['"]s?|([a-z])'s|(r)s)` + within + `)(?:` + word + `|(?P<text>[a-z]{6,}))`)

// qualifier matches a bare word that may say which text is meant, or how, and so need
// not be the text: "reverse the word order", "reverse the string above".
var qualifier = pattern(`above|below|before|after|earlier|previous|again|back|backwards?|here|there|now|too|instead|itself|first|last|next|` +
	`given|shown|provided|attached|order|list|count|cloud|search|doc|document|file|input|output|value|variable|literal|array|general|[a-z]|str|[a-z]{3,}ly`)

func onString(prompt string) (string, bool) {
	if m := letterCount().FindStringSubmatch(prompt); m != nil {
		letter, text := m[1]+m[2]+m[3]+m[4], operand(letterCount(), m)
		n := strings.Count(strings.ToLower(text), strings.ToLower(letter))
		// Where case would change the count, it is not known whether it should.
		return strconv.Itoa(n), text != "" && isASCII(text) && (n == strings.Count(text, letter) || text == strings.ToLower(text))
	}
	for _, c := range chores {
		if m := c.pattern().FindStringSubmatch(prompt); m != nil {
			if text := operand(c.pattern(), m); text == "" {
				return "", false
			} else if answer, ok := c.do(text); ok {
				return answer, true
			}
		}
	}
	return "", false
}

// operand returns what a match captured as "text", without its quotes. It is empty
// for a qualifier.
func operand(re *regexp.Regexp, match []string) string {
	for i, name := range re.SubexpNames() {
		if text := []rune(match[i]); name == "text" && len(text) > 0 {
			if !unicode.IsLetter(text[0]) {
				text = text[1 : len(text)-1]
			} else if qualifier().MatchString(match[i]) {
				return ""
			}
			return string(text)
		}
	}
	return ""
}

// isASCII marks the text in which it is plain what a character and its capital are.
func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, text)
}

func reversed(text string) string {
	characters := []rune(text)
	slices.Reverse(characters)
	return string(characters)
}

// reverseWord declines several words, whose order may be what is to be reversed.
func reverseWord(text string) (string, bool) {
	return reversed(text), isASCII(text) && !strings.ContainsAny(text, " ,.")
}

// isTitle reports whether text may name a work, which has words and characters of its own.
func isTitle(text string) bool {
	words := strings.Fields(text)
	return len(words) == 0 || unicode.IsUpper(rune(words[0][0])) && unicode.IsUpper(rune(words[len(words)-1][0]))
}

func countCharacters(text string) (string, bool) {
	return strconv.Itoa(len(text)), isASCII(text) && !isTitle(text)
}

func countLetters(text string) (string, bool) {
	return strconv.Itoa(len(lettersOf(text))), isASCII(text)
}

func countWords(text string) (string, bool) {
	words := strings.Fields(text)
	doubtful := slices.ContainsFunc(words, func(w string) bool { return lettersOf(w) == "" || strings.ContainsAny(w, "-/") })
	return strconv.Itoa(len(words)), isASCII(text) && !doubtful && !isTitle(text)
}

func palindrome(text string) (string, bool) {
	letters := strings.ToLower(lettersOf(text))
	strict := text == reversed(text)
	return yesOrNo(strict), isASCII(text) && (strict || letters != reversed(letters))
}

func encodeBase64(text string) (string, bool) {
	return base64.StdEncoding.EncodeToString([]byte(text)), true
}

func decodeBase64(text string) (string, bool) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return string(decoded), err == nil && utf8.Valid(decoded) && !strings.ContainsFunc(string(decoded), unicode.IsControl)
}
