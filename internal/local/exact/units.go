package exact

import (
	_ "embed"
	"math/big"
	"strings"
	"sync"
)

//go:embed units.txt
var unitTable string

// A unit's amount x is x·size + zero of its quantity's base unit.
type unit struct {
	quantity, symbol string
	size, zero       number
}

// units are by symbol, in which case matters (mm, Mm), and by name, in lower case.
type units struct{ symbols, names map[string]unit }

var knownUnits = sync.OnceValue(func() units {
	all := units{map[string]unit{}, map[string]unit{}}
	spaced := func(word string) string { return strings.ReplaceAll(word, "_", " ") }
	for line := range strings.Lines(unitTable) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(line, " | ")
		scale, symbols := strings.Fields(columns[1]+" 0"), strings.Fields(columns[2])
		u := unit{quantity: columns[0], symbol: spaced(symbols[0])}
		u.size.rat, _ = new(big.Rat).SetString(scale[0])
		u.zero.rat, _ = new(big.Rat).SetString(scale[1])
		for _, symbol := range symbols {
			all.symbols[spaced(symbol)] = u
		}
		for name := range strings.FieldsSeq(columns[3]) {
			all.names[spaced(name)], all.names[spaced(name)+"s"] = u, u
		}
	}
	return all
})

func unitNamed(name string) (unit, bool) {
	u, ok := knownUnits().symbols[name]
	if !ok {
		u, ok = knownUnits().names[strings.ToLower(name)]
	}
	return u, ok
}

const amount = `(-?[\d.]+ ?|an? |one )`

var (
	conversion = pattern(`(?:convert:? |what is |what's |whats |how much is )?` + amount + `(.+?) (?:to|in|into) (.+)`)
	howMany    = pattern(`how many (.+?) (?:are there in|are in|is in|in|is|are|make) ` + amount + `(.+)`)
)

func onUnits(question string) (string, bool) {
	if m := conversion().FindStringSubmatch(question); m != nil {
		return convert(strings.TrimSpace(m[1]), m[2], m[3])
	}
	if m := howMany().FindStringSubmatch(question); m != nil {
		return convert(strings.TrimSpace(m[2]), m[3], m[1])
	}
	return "", false
}

func convert(amount, fromName, toName string) (string, bool) {
	from, knownFrom := unitNamed(fromName)
	to, knownTo := unitNamed(toName)
	if !knownFrom || !knownTo || from.quantity != to.quantity || from.symbol == to.symbol {
		return "", false
	}
	value := decimal(amount)
	if isLetter(amount[0]|0x20) && from.quantity != "temperature" { // "a degree" is a difference
		value = integer(1)
	}
	base := value.times(from.size).plus(from.zero)
	result := base.minus(to.zero).over(to.size)
	if !result.valid() || base.rat.Sign() < 0 {
		return "", false
	}
	return result.String() + " " + to.symbol, true
}
