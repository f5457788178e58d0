package exact

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	longDate = "Monday, 2 January 2006"
	// firstYear is the first that the English-speaking world spent wholly in today's calendar.
	firstYear = 1753

	whatDate = `(?:(?:what|which) (?:date|day|day of the week) (?:is it|is|was it|was|will it be) |(?:what is|what's|what was) (?:the date )?)`
	period   = `(\d{1,5}) (day|week|month|year)s?`
)

var (
	todayIs   = pattern(`what(?: is|'s) (?:the date|the date today|today's date|the current date)|what (?:day|date|day of the week) is (?:it|it today|today)|today's date`)
	timeIs    = pattern(`what time is it(?: now)?|what(?: is|'s) the (?:current )?time`)
	leapYear  = pattern(`(?:is|was) (\d{4}) a leap year`)
	weekdayOf = pattern(`(?:on )?(?:what|which) (day of the week|weekday|day) (?:is|was|will be) (.+)`)
	between   = pattern(`(?:how many |(?:the )?number of )?days (?:are there |are )?(?:between (.+) and|from (.+) (?:to|until)) (.+)`)
	fromToday = pattern(`(?:how many )?days (?:are there |are left |is it |has it been )?(until|till|since) (.+)`)
	offsetOf  = pattern(whatDate + `?` + period + ` (after|from|before) (.+)`)
	offsetBy  = pattern(whatDate + `?(.+) (plus|minus|\+|-) ` + period)
	offsetNow = pattern(whatDate + `(?:in ` + period + `|` + period + ` ago)`)
	ordinal   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b(?: of)?`) })
)

func onDates(question string, now time.Time) (string, bool) {
	c := calendar{time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)}
	if todayIs().MatchString(question) {
		return now.Format(longDate), true
	}
	if timeIs().MatchString(question) {
		return now.Format("15:04 MST"), true
	}
	if m := leapYear().FindStringSubmatch(question); m != nil {
		last, ok := c.date(m[1] + "-12-31")
		return yesOrNo(last.YearDay() == 366), ok
	}
	if m := between().FindStringSubmatch(question); m != nil {
		return c.days(m[1]+m[2], m[3])
	}
	if m := fromToday().FindStringSubmatch(question); m != nil && m[1] == "since" {
		return c.days(m[2], "today")
	} else if m != nil {
		return c.days("today", m[2])
	}
	if m := offsetOf().FindStringSubmatch(question); m != nil {
		return c.shift(m[4], sign(m[3] == "before")+m[1], m[2])
	}
	if m := offsetBy().FindStringSubmatch(question); m != nil {
		return c.shift(m[1], sign(m[2] == "minus" || m[2] == "-")+m[3], m[4])
	}
	if m := offsetNow().FindStringSubmatch(question); m != nil {
		return c.shift("today", m[1]+sign(m[3] != "")+m[3], m[2]+m[4])
	}
	if m := weekdayOf().FindStringSubmatch(question); m != nil {
		day, ok := c.date(m[2])
		return day.Weekday().String(), ok
	}
	return "", false
}

func sign(negative bool) string {
	if negative {
		return "-"
	}
	return ""
}

// A calendar holds days as midnights in UTC, where all are equally long.
type calendar struct{ today time.Time }

// date reads a date that has a year, and whose month cannot be taken for its day.
func (c calendar) date(text string) (time.Time, bool) {
	switch text {
	case "today", "now":
		return c.today, true
	case "tomorrow":
		return c.today.AddDate(0, 0, 1), true
	case "yesterday":
		return c.today.AddDate(0, 0, -1), true
	}
	text = ordinal().ReplaceAllString(strings.TrimPrefix(text, "the "), "$1")
	text = strings.Replace(text, ", ", " ", 1)
	for _, layout := range []string{time.DateOnly, "2 January 2006", "January 2 2006", "2 Jan 2006", "Jan 2 2006"} {
		if day, err := time.Parse(layout, text); err == nil {
			return day, day.Year() >= firstYear
		}
	}
	return time.Time{}, false
}

// days counts the last day and not the first.
func (c calendar) days(from, to string) (string, bool) {
	first, okFirst := c.date(from)
	last, okLast := c.date(to)
	n := (last.Unix() - first.Unix()) / (24 * 60 * 60)
	if n == 1 {
		return "1 day", okFirst && okLast
	}
	return fmt.Sprint(n, " days"), okFirst && okLast && n >= 0
}

func (c calendar) shift(from, count, unit string) (string, bool) {
	start, ok := c.date(from)
	n, _ := strconv.Atoi(count)
	var day time.Time
	switch unit {
	case "day":
		day = start.AddDate(0, 0, n)
	case "week":
		day = start.AddDate(0, 0, 7*n)
	case "year":
		n *= 12
		fallthrough
	default:
		day = start.AddDate(0, n, 0)
		ok = ok && day.Day() == start.Day() // a month after 31 January is no one day
	}
	return day.Format(longDate), ok && day.Year() >= firstYear && day.Year() <= 9999
}
