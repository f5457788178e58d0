package recall

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Period is a stretch of time that a query names, without its end.
type Period struct{ From, To time.Time }

const day = 24 * time.Hour

// Closeness tells, from 0 to 1, how well a time fits the periods that the query names.
// A short period says more than a long one. People tell of things after they happen, so
// it fades slowly past a period's end, and quickly ahead of its start.
func (q Query) Closeness(t time.Time) (best float64) {
	for _, p := range q.Periods {
		fit := 1.0
		switch {
		case t.Before(p.From):
			fit = 0.5 * math.Exp2(-float64(p.From.Sub(t))/float64(day))
		case !t.Before(p.To):
			fit = 0.8 * math.Exp2(-float64(t.Sub(p.To))/float64(7*day))
		}
		switch length := p.To.Sub(p.From); {
		case length > 40*day:
			fit *= 0.3
		case length > 8*day:
			fit *= 0.7
		}
		best = max(best, fit)
	}
	return best
}

var (
	months   = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")
	weekdays = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
	numbers  = strings.Fields("zero one two three four five six seven eight nine ten")
)

const monthNames = `jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?`

// A notation is one way to write a time. It reads the groups of its pattern.
type notation struct {
	pattern *regexp.Regexp
	read    func(groups []string, now time.Time) []Period
}

// notations go from the most to the least exact. Forms such as 3/4/2020 mean different
// days in different countries, and are left as words.
var notations = sync.OnceValue(func() []notation {
	const month, year, date = `(` + monthNames + `)\.?`, `((?:19|20)\d\d)`, `(\d\d?)(?:st|nd|rd|th)?`
	of := func(pattern string, read func([]string, time.Time) []Period) notation {
		return notation{regexp.MustCompile(`\b` + pattern + `\b`), read}
	}
	return []notation{
		of(year+`-(\d\d)(?:-(\d\d))?`, func(g []string, now time.Time) []Period { return dated(g[1], g[2], g[3], now) }),
		of(date+` (?:of )?`+month+`(?:,? ?`+year+`)?`, func(g []string, now time.Time) []Period { return dated(g[3], g[2], g[1], now) }),
		of(month+` (?:the )?`+date+`(?:,? ?`+year+`)?`, func(g []string, now time.Time) []Period { return dated(g[3], g[1], g[2], now) }),
		of(month+`,? (?:of )?`+year, func(g []string, now time.Time) []Period { return dated(g[2], g[1], "", now) }),
		of(`(?:in|during|of|last|early|late|mid)[ -]`+month, func(g []string, now time.Time) []Period { return dated("", g[1], "", now) }),
		of(`(?:in|during|of|spring|summer|autumn|fall|winter) `+year, func(g []string, now time.Time) []Period { return dated(g[1], "", "", now) }),
		of(`(?:today|tonight|this (?:morning|afternoon|evening))`, func(_ []string, now time.Time) []Period { return ago(0, "day", now) }),
		of(`(?:yesterday|last night)`, func(_ []string, now time.Time) []Period { return ago(1, "day", now) }),
		of(`this (week|month|year)`, func(g []string, now time.Time) []Period { return ago(0, g[1], now) }),
		of(`last (week|month|year)`, func(g []string, now time.Time) []Period { return ago(1, g[1], now) }),
		of(`(\d{1,3}|a|`+strings.Join(numbers, "|")+`) (day|week|month|year)s? ago`, func(g []string, now time.Time) []Period {
			n, _ := strconv.Atoi(g[1])
			return ago(max(n, slices.Index(numbers, g[1]), 1), g[2], now)
		}),
		of(`(?:last|on) (`+strings.Join(weekdays, "|")+`)`, func(g []string, now time.Time) []Period {
			return ago((int(now.Weekday())-slices.Index(weekdays, g[1])+6)%7+1, "day", now)
		}),
	}
})

// periodsIn returns the periods that a text in lower case names, and the rest of it.
func periodsIn(text string, now time.Time) (periods []Period, rest string) {
	const maxPeriods = 24
	for _, n := range notations() {
		text = n.pattern.ReplaceAllStringFunc(text, func(match string) string {
			named := n.read(n.pattern.FindStringSubmatch(match), now)
			if named == nil || len(periods) >= maxPeriods {
				return match
			}
			periods = append(periods, named...)
			return " "
		})
	}
	return periods, text
}

// dated returns a day, a month or a year, or nothing if the calendar has no such day.
// Without a year, it is that of each of the last years.
func dated(year, month, date string, now time.Time) (periods []Period) {
	const yearsBack = 5
	y, _ := strconv.Atoi(year)
	m, _ := strconv.Atoi(month)
	d, _ := strconv.Atoi(date)
	if len(month) > 2 {
		m = slices.Index(months, month[:3]) + 1
	}
	for in := cmp.Or(y, now.Year()-yearsBack); in <= cmp.Or(y, now.Year()); in++ {
		switch from := time.Date(in, time.Month(m), cmp.Or(d, 1), 0, 0, 0, 0, now.Location()); {
		case month == "":
			periods = append(periods, Period{from.AddDate(0, 1, 0), from.AddDate(1, 1, 0)})
		case int(from.Month()) != m:
		case date == "":
			periods = append(periods, Period{from, from.AddDate(0, 1, 0)})
		default:
			periods = append(periods, Period{from, from.AddDate(0, 0, 1)})
		}
	}
	return periods
}

// ago returns the day, week, month or year that is n before the present one.
func ago(n int, unit string, now time.Time) []Period {
	y, m, d := now.Date()
	start := func(n int) time.Time {
		switch unit {
		case "year":
			return time.Date(y-n, 1, 1, 0, 0, 0, 0, now.Location())
		case "month":
			return time.Date(y, m-time.Month(n), 1, 0, 0, 0, 0, now.Location())
		case "week":
			n = 7*n + (int(now.Weekday())+6)%7 // from Monday
		}
		return time.Date(y, m, d-n, 0, 0, 0, 0, now.Location())
	}
	return []Period{{start(n), start(n - 1)}}
}
