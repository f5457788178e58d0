package tooluse

import (
	"path"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory/plain"
)

// maxCommand is how many bytes of a command are read.
const maxCommand = 4 << 10

// A Purpose is what a command is for. A script has the greatest of its steps'.
type Purpose uint8

// The purposes.
const (
	Looking Purpose = iota // it shows text, in which an error is only a word
	Running
	Building
	Testing
	Committing
)

func (p Purpose) String() string { return [...]string{"search", "run", "build", "test", "commit"}[p] }

const (
	lookers plain.Words = " ls cat head tail grep egrep rg ag find fd wc tree stat file pwd which echo printf sed awk nl" +
		" diff sort uniq cut jq du df sleep true test [ date env ps for do done if then else fi while export set "
	gitLookers plain.Words = " status diff log show blame grep ls-files rev-parse remote "
	wrappers   plain.Words = " sudo time timeout npx bunx uvx do then "
	runners    plain.Words = " npm pnpm yarn bun deno go cargo make just mvn gradle gradlew dotnet swift mix uv poetry" +
		" python python3 bundle rake composer bazel zig node "
	testers  plain.Words = " test tests pytest jest vitest mocha rspec phpunit ctest tox unittest nextest playwright "
	builders plain.Words = " build check lint vet clippy compile typecheck tsc tsgo eslint biome ruff mypy pyright" +
		" golangci-lint make cmake ninja gcc g++ clang rustc javac "
)

// A Script is a shell command, as far as it can be understood without running it.
type Script struct {
	Purpose Purpose
	Check   string // its main step and directory, whatever filters the output
	Brief   string // the command without its change of directory
	Greps   bool   // it ends in a search, which fails when nothing matches
}

// ParseScript reads a shell command.
func ParseScript(command string) Script {
	command = strings.TrimSpace(plain.Head(command, maxCommand))
	s := Script{Brief: command}
	if dir, rest, ok := strings.Cut(command, " && "); ok && strings.HasPrefix(dir, "cd ") && !strings.Contains(dir, "\n") {
		s.Brief = rest
	}
	dir := ""
	for _, step := range Steps(command) {
		words := strings.Fields(step)
		for len(words) > 0 && (wrappers.Has(words[0]) || strings.Contains(words[0], "=") || plain.IsDigit(words[0][0])) {
			words = words[1:]
		}
		switch {
		case len(words) == 0 || words[0][0] == '#':
		case words[0] == "cd":
			dir = path.Base(words[len(words)-1])
		default:
			s.Greps = words[0] == "grep" || words[0] == "rg"
			if p := purposeOf(words); p > s.Purpose || s.Check == "" {
				words = slices.DeleteFunc(words, func(w string) bool { return strings.Contains(w, ">") })
				s.Purpose, s.Check = p, dir+" "+plain.Head(strings.Join(words, " "), 200)
			}
		}
	}
	return s
}

// Steps splits a command at pipes, separators and line ends outside quotes. It
// leaves out the bodies of here-documents.
func Steps(command string) []string {
	var all []string
	var quote byte
	start := 0
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '|' || c == ';' || c == '\n' || strings.HasPrefix(command[i:], "&&"):
			step := command[start:i]
			all = append(all, strings.TrimLeft(step, "&( "))
			if _, rest, ok := strings.Cut(step, "<<"); ok && c == '\n' {
				delimiter, _, _ := strings.Cut(strings.TrimLeft(rest, "- "), " ")
				_, after, _ := strings.Cut(command[i:], "\n"+strings.Trim(delimiter, `'"`))
				i = len(command) - len(after) - 1
			}
			start = i + 1
		}
	}
	return append(all, strings.TrimLeft(command[start:], "&( "))
}

func purposeOf(words []string) Purpose {
	program, args := path.Base(words[0]), words[1:]
	switch {
	case program == "git":
		if len(args) > 2 && args[0] == "-C" {
			args = args[2:]
		}
		if len(args) == 0 || gitLookers.Has(args[0]) {
			return Looking
		}
		if plain.Words(" commit cherry-pick revert ").Has(args[0]) {
			return Committing
		}
		return Running
	case lookers.Has(program):
		if slices.Contains(args, ">") || slices.Contains(args, ">>") || program == "sed" && len(args) > 0 && strings.HasPrefix(args[0], "-i") {
			return Running
		}
		return Looking
	}
	names := []string{strings.TrimSuffix(program, ".sh")}
	if runners.Has(program) {
		for _, arg := range args[:min(len(args), 4)] {
			name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), ":")
			names = append(names, name)
		}
	}
	switch {
	case plain.ContainsAny(strings.Join(names, " "), " install", " add"):
		return Running
	case slices.ContainsFunc(names, testers.Has):
		return Testing
	case slices.ContainsFunc(names, builders.Has):
		return Building
	}
	return Running
}
