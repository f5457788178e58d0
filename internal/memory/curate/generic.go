package curate

// A sentence with no "always" can still be a rule if it speaks of a kind of thing:
// "don't put emojis in commit messages", unlike "don't put emojis in the title".

const (
	prohibition = `(?:don't|do not|(?:stop|avoid) \w+ing|i'd (?:rather|prefer)(?: if| that)? you (?:didn't|don't|not))`
	// unwelcome objects to something in what is written.
	unwelcome = `(?:(?:don't|do not) (?:use|add|put|leave|write|include|mention)|stop (?:using|adding|putting|leaving|writing|including|mentioning)|avoid|i don't (?:want|like))`
	// paperwork and produce are what an agent writes in every task.
	paperwork = `(?:commits|commit messages|prs|pull requests|pr (?:titles|descriptions)|branch names)`
	produce   = `(?:` + paperwork + `|comments|docstrings|(?:unit |integration )?tests|(?:library|production) code|your (?:replies|answers|responses))`
	// directive starts an order, and never a report, as "no", "only" and "keep" may.
	directive = `(?:use|prefer|avoid|follow|don't|do not|ask|run|put|name|write|update|document|regenerate|bump)\b`
	// some is the words of a subject that has no article.
	some        = `(?:[\w-]+ ){0,2}[\w-]+`
	clauseClose = `(?:[,;] |[.!]*$)`
)

var (
	generic = lazy(
		`^`+unwelcome+` [^,]+ (?:in `+produce+`|(?:in|to) (?:my |our )?`+paperwork+`)`+clauseClose,
		`^`+prohibition+` .+ (?:without (?:asking|checking with me|my (?:ok|approval|permission))|unless (?:i (?:\w+ly )?(?:ask|say so|tell you)|(?:\w+ly )?(?:asked|told)))(?: (?:me|you|first|to))*`+clauseClose,
		`^(?:don't|do not) (?:push|commit) (?:directly |straight )?(?:to|on) (?:main|master|trunk)(?: directly)?(?:[,;] (?:always|open|use|make|create) |[.!]*$)`,
		`^i (?:hate|dislike|can't stand|don't like) `+some+`s, (?:so )?(?:please )?(?:don't|do not|never|avoid) `,
		`^next time,? (?:please )?(?:ask(?: me)?|check with me) (?:before|first)\b.*`,
		`^`+some+`[^su]s must (?:always|never) .*`,
		`^(?:commit messages|pr (?:titles|descriptions)|branch names) (?:should|follow) .*`,
		`^`+some+` (?:is|are) always (?:stored|kept|written|named|encoded) (?:as|in|with) `+some+`[.!]*$`,
		`^(?:all |new )*(?:\w+ )?`+artefact+` (?:go|live|belong) (?:in|into|under) (?:[\w.-]+/[\w./-]*|___+)`+clauseClose,
		`^when(?:ever)? (?:you (?:write|add|create|name)|writing|adding|creating|naming) (?:\w+ )?`+artefact+`,? (?:please )?`+directive+`.*`,
		`^we (?:deploy|host|build|test|lint|format|store|indent|track|manage) (?:\w+ ){1,3}[\w./-]+,? (?:not|instead of|rather than) (?:(?:in|on|to|with) )?[\w./-]+!*$`,
		`^we (?:only )?(?:support|target) [a-z.]+ v?\d[\d.]*(?:\+| and (?:up|later|above))?[.!]*$`,
		`^we(?:'re| are) an? [\w.-]+ shop\b`)
	// particulars tie words to the work at hand.
	particulars = lazy(`\b(?:the|this|that|these|those|it|here|there|both|until|worry|bother|want to|like to|wrong|shown|displayed|rendered|visible)\b`, `^(?:my|your|its|their|some) `)
	// generalIntro makes an order a standing one if that is about nothing in particular.
	generalIntro = lazy(`^(?:in general|generally|for the last time|how many times do i have to (?:tell (?:you|u)|say (?:it|this))|i keep telling (?:you|u))` + pause)
	directing    = lazy(`^` + directive + `.*`)
)

// isGeneric reports whether plain words are a rule about a kind of thing. With
// announced set, they came after a generalIntro.
func isGeneric(words string, announced bool) bool {
	end := generic.end(words)
	if end == 0 && announced {
		end = directing.end(words)
	}
	return end > 0 && !particulars.in(words[:end])
}
