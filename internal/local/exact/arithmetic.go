package exact

import (
	"slices"
	"strconv"
	"strings"
)

var (
	sum      = pattern(`(?:(calculate|compute|evaluate|work out|solve):? |(what is|what's|whats|how much is|what does):? )?(.+?)( ?=| equals?)?`)
	shareOf  = pattern(`what (?:percent|percentage|%) of (?P<whole>\S+) is (?P<part>\S+)`)
	shareIs  = pattern(`(?P<part>\S+) is what (?:percent|percentage|%) of (?P<whole>\S+)`)
	joined   = pattern(`\d+(?:[-/x]\d+)+`)
	dateLike = pattern(`.*(?:\d+/\d+/\d+|\d{4}-\d\d?-\d\d?|\d\d?-\d\d?-\d{4}|\d{3}-\d{3}-\d{4}).*`)
)

func onNumbers(question string) (string, bool) {
	if m := shareOf().FindStringSubmatch(question); m != nil {
		return percentage(m[2], m[1])
	}
	if m := shareIs().FindStringSubmatch(question); m != nil {
		return percentage(m[1], m[2])
	}
	m := sum().FindStringSubmatch(question)
	if m == nil {
		return "", false
	}
	expression, ordered, asked := m[3], m[1] != "" || m[4] != "", m[2] != ""
	if joined().MatchString(expression) && !ordered && (!asked || namesSomething(expression)) {
		return "", false
	}
	result := evaluate(expression)
	if !result.valid() || dateLike().MatchString(expression) {
		return "", false
	}
	return result.String(), true
}

func percentage(part, whole string) (string, bool) {
	share := decimal(part).over(decimal(whole)).times(integer(100))
	if !share.valid() {
		return "", false
	}
	return share.String() + "%", true
}

// idioms are the names that no rule of namesSomething covers.
var idioms = []string{"9-5", "10-4", "24-7", "24/365", "365/24", "2x4", "4x2", "4x4", "24x7"}

// namesSomething reports whether digits that are joined without spaces may be a
// date, a score, a phone number, a size or the like.
func namesSomething(expression string) bool {
	i := strings.IndexAny(expression, "-/x")
	left, right := expression[:i], expression[i+1:]
	a, errA := strconv.Atoi(left)
	b, errB := strconv.Atoi(right)
	if errA != nil || errB != nil || b == 0 || slices.Contains(idioms, expression) {
		return true
	}
	year := func(n int) bool { return n >= 1900 && n < 2100 }
	split := a == b || a+b == 100 // 20/20, 80-20
	switch expression[i] {
	case '-':
		return split || a < b || year(a) && b < 100 || len(left) == 5 && len(right) == 4
	case '/':
		date := min(a, b) <= 12 && max(a, b) <= 31 || year(a) || year(b)
		bloodPressure := a >= 80 && a <= 200 && b >= 40 && b <= 130
		return split || a%b != 0 && (date || bloodPressure)
	}
	return min(a, b) >= 200 // 640x480
}
