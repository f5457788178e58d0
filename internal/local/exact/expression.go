package exact

import (
	"slices"
	"strconv"
	"strings"
)

// spellings maps what people write to the parser's tokens. Of two that start alike,
// the longer comes first.
var spellings = [][2]string{
	{"**", "^"}, {"^", "^"}, {"to the power of", "^"}, {"to the power", "^"}, {"raised to the power of", "^"}, {"raised to", "^"},
	{"+", "+"}, {"plus", "+"}, {"-", "-"}, {"−", "-"}, {"minus", "-"}, {"negative", "neg"},
	{"*", "*"}, {"×", "*"}, {"x", "*"}, {"times", "*"}, {"multiplied by", "*"},
	{"/", "/"}, {"÷", "/"}, {"divided by", "/"}, {"modulo", "mod"}, {"mod", "mod"},
	{"(", "("}, {")", ")"}, {"%", "%"}, {"percent", "%"}, {"per cent", "%"}, {"of", "of"},
	{"squared", "²"}, {"²", "²"}, {"cubed", "³"}, {"³", "³"}, {"factorial of", "fact"}, {"the factorial of", "fact"}, {"factorial", "!"}, {"!", "!"},
	{"the square root of", "sqrt"}, {"square root of", "sqrt"}, {"sqrt of", "sqrt"}, {"sqrt", "sqrt"}, {"√", "sqrt"},
	{"the cube root of", "cbrt"}, {"cube root of", "cbrt"}, {"cbrt", "cbrt"},
}

var numerals = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")

// fraction is the token of a slash between two digits, which binds more tightly to
// a reader than to a calculator.
const fraction = "⁄"

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c >= 'a' && c <= 'z' }

// tokenize returns nil unless it knows every character.
func tokenize(text string) (tokens []string) {
	for i := 0; i < len(text); {
		rest := text[i:]
		starts := func(word string) bool {
			after, ok := strings.CutPrefix(rest, word)
			return ok && (after == "" || !isLetter(after[0]) || !isLetter(word[0]))
		}
		if n := len(rest) - len(strings.TrimLeft(rest, "0123456789.")); n > 0 {
			if strings.HasPrefix(rest, "0x") {
				return nil
			}
			tokens, i = append(tokens, rest[:n]), i+n
		} else if rest[0] == ' ' {
			i++
		} else if rest[0] == '/' && i > 0 && isDigit(text[i-1]) && len(rest) > 1 && isDigit(rest[1]) {
			tokens, i = append(tokens, fraction), i+1
		} else if n := slices.IndexFunc(numerals, starts); n >= 0 {
			tokens, i = append(tokens, strconv.Itoa(n)), i+len(numerals[n])
		} else if n := slices.IndexFunc(spellings, func(s [2]string) bool { return starts(s[0]) }); n >= 0 {
			tokens, i = append(tokens, spellings[n][1]), i+len(spellings[n][0])
		} else {
			return nil
		}
	}
	return tokens
}

// evaluate returns the value of an expression that has at least one operation.
func evaluate(text string) number {
	// A last "!" may be a shout. "Two-three" is not a difference.
	if strings.HasSuffix(text, "!") || hyphenated().MatchString(text) {
		return number{}
	}
	p := parser{tokens: tokenize(text)}
	if value := p.expression(); len(p.tokens) == 0 && p.operations > 0 {
		return value
	}
	return number{}
}

var hyphenated = pattern(`.*[a-z]-[a-z].*`)

// A parser evaluates by recursive descent. Whatever it cannot read is an invalid number.
type parser struct {
	tokens     []string
	operations int
}

func (p *parser) at(tokens ...string) bool {
	return len(p.tokens) > 0 && slices.Contains(tokens, p.tokens[0])
}

func (p *parser) skip(tokens ...string) bool {
	if !p.at(tokens...) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

// operator is skip for what counts as an operation.
func (p *parser) operator(tokens ...string) bool {
	if p.at(tokens...) {
		p.operations++
	}
	return p.skip(tokens...)
}

// last passes on a value only if nothing follows that a reader might take as part
// of its operand, as in "the square root of 16 plus 9".
func (p *parser) last(value number) number {
	if len(p.tokens) > 0 && !p.at(")") {
		return number{}
	}
	return value
}

func (p *parser) sum() number {
	value := p.product()
	for {
		switch {
		case p.operator("+"):
			value = value.plus(p.product())
		case p.operator("-"):
			value = value.minus(p.product())
		default:
			return value
		}
	}
}

func (p *parser) product() number {
	value := p.signed()
	for {
		switch {
		case p.operator("*"):
			value = value.times(p.signed())
		case p.operator("/"):
			if value = value.over(p.signed()); p.at(fraction) { // 8 ÷ 1/2
				return number{}
			}
		case p.operator(fraction):
			if value = value.over(p.atom()); p.at(fraction) {
				return number{}
			}
		default:
			return value
		}
	}
}

func (p *parser) signed() number {
	if !p.skip("-", "neg") {
		return p.power()
	}
	if len(p.tokens) > 1 && slices.Contains([]string{"^", "²"}, p.tokens[1]) { // -3² is 9 to many
		return number{}
	}
	return p.power().times(integer(-1))
}

func (p *parser) power() number {
	value := p.atom()
	switch {
	case p.operator("^"):
		if value = value.power(p.signed()); p.at(fraction) { // 4^1/2
			return number{}
		}
	case p.operator("²"):
		value = value.power(integer(2))
	case p.operator("³"):
		value = value.power(integer(3))
	case p.operator("!"):
		value = value.factorial()
	case p.skip("%"): // on its own it is not a hundredth: 200 + 10% is 220 to most
		if !p.operator("of") {
			return number{}
		}
		value = p.last(value.over(integer(100)).times(p.atom()))
	}
	return value
}

func (p *parser) atom() number {
	switch {
	case len(p.tokens) == 0:
		return number{}
	case p.skip("("):
		if value := p.expression(); p.skip(")") {
			return value
		}
		return number{}
	case p.operator("sqrt"):
		return p.argument().root(2)
	case p.operator("cbrt"):
		return p.argument().root(3)
	case p.operator("fact"):
		return p.argument().factorial()
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return decimal(token)
}

func (p *parser) argument() number {
	if p.at("(") {
		return p.atom()
	}
	return p.last(p.signed())
}

// expression allows a remainder only of two operands, as mathematics and programs
// give "mod" different precedence.
func (p *parser) expression() number {
	if i := slices.Index(p.tokens, "mod"); !p.at("(") && (i == 1 || i == 3 && p.tokens[1] == "^") {
		if value := p.power(); p.operator("mod") {
			return p.last(value.modulo(p.atom()))
		}
		return number{}
	}
	return p.sum()
}
