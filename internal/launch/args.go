package launch

import (
	"slices"
	"strings"
)

// An option is one use of a flag that takes a value. It occupies args[start:end].
type option struct {
	value      string
	start, end int
}

// findOptions returns each use of the named flags before "--", in any of the
// forms "--name value", "--name=value", "-n value", "-n=value" and "-nvalue".
func findOptions(args []string, names ...string) []option {
	args = beforeDashes(args)
	var found []option
	for i := 0; i < len(args); i++ {
		for _, name := range names {
			rest, ok := strings.CutPrefix(args[i], name)
			if !ok {
				continue
			}
			if rest == "" && i+1 < len(args) {
				found = append(found, option{args[i+1], i, i + 2})
				i++
				break
			}
			if value, ok := strings.CutPrefix(rest, "="); ok || rest != "" && len(name) == len("-n") {
				found = append(found, option{value, i, i + 1})
				break
			}
		}
	}
	return found
}

// optionValue returns the value of the last use of the named flags, or "".
func optionValue(args []string, names ...string) string {
	found := findOptions(args, names...)
	if len(found) == 0 {
		return ""
	}
	return found[len(found)-1].value
}

// withoutOption returns args without any use of the named flag.
func withoutOption(args []string, name string) []string {
	rest := slices.Clone(args)
	for _, o := range slices.Backward(findOptions(args, name)) {
		rest = slices.Delete(rest, o.start, o.end)
	}
	return rest
}

// hasFlag reports whether one of the named switches comes before "--".
func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(beforeDashes(args), func(arg string) bool {
		return slices.Contains(names, arg)
	})
}

func beforeDashes(args []string) []string {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[:i]
	}
	return args
}
