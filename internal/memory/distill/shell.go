package distill

import (
	"path"
	"slices"
	"strings"
)

// maxCommand is how many bytes of a command are read.
const maxCommand = 4 << 10

// A purpose is what a command is for. A script has the greatest of its steps'.
type purpose uint8

const (
	looking purpose = iota // it shows text, in which an error is only a word
	running
	building
	testing
	committing
)

func (p purpose) tag() string { return [...]string{"search", "run", "build", "test", "commit"}[p] }

const (
	lookers wordList = " ls cat head tail grep egrep rg ag find fd wc tree stat file pwd which echo printf sed awk nl" +
		" diff sort uniq cut jq du df sleep true test [ date env ps for do done if then else fi while export set "
	gitLookers wordList = " status diff log show blame grep ls-files rev-parse remote "
	wrappers   wordList = " sudo time timeout npx bunx uvx do then "
	runners    wordList = " npm pnpm yarn bun deno go cargo make just mvn gradle gradlew dotnet swift mix uv poetry" +
		" python python3 bundle rake composer bazel zig node "
	testers  wordList = " test tests pytest jest vitest mocha rspec phpunit ctest tox unittest nextest playwright "
	builders wordList = " build check lint vet clippy compile typecheck tsc tsgo eslint biome ruff mypy pyright" +
		" golangci-lint make cmake ninja gcc g++ clang rustc javac "
)

// A script is a shell command, as far as it can be understood without running it.
type script struct {
	purpose purpose
	check   string // its main step and directory, whatever filters the output
	brief   string // the command without its change of directory
	greps   bool   // it ends in a search, which fails when nothing matches
}

func parseScript(command string) script {
	command = strings.TrimSpace(head(command, maxCommand))
	s := script{brief: command}
	if dir, rest, ok := strings.Cut(command, " && "); ok && strings.HasPrefix(dir, "cd ") && !strings.Contains(dir, "\n") {
		s.brief = rest
	}
	dir := ""
	for _, step := range steps(command) {
		words := strings.Fields(step)
		for len(words) > 0 && (wrappers.has(words[0]) || strings.Contains(words[0], "=") || isDigit(words[0][0])) {
			words = words[1:]
		}
		switch {
		case len(words) == 0 || words[0][0] == '#':
		case words[0] == "cd":
			dir = path.Base(words[len(words)-1])
		default:
			s.greps = words[0] == "grep" || words[0] == "rg"
			if p := purposeOf(words); p > s.purpose || s.check == "" {
				words = slices.DeleteFunc(words, func(w string) bool { return strings.Contains(w, ">") })
				s.purpose, s.check = p, dir+" "+head(strings.Join(words, " "), 200)
			}
		}
	}
	return s
}

// steps splits a command at pipes, separators and line ends outside quotes. It
// leaves out the bodies of here-documents.
func steps(command string) []string {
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

func purposeOf(words []string) purpose {
	program, args := path.Base(words[0]), words[1:]
	switch {
	case program == "git":
		if len(args) > 2 && args[0] == "-C" {
			args = args[2:]
		}
		if len(args) == 0 || gitLookers.has(args[0]) {
			return looking
		}
		if wordList(" commit cherry-pick revert ").has(args[0]) {
			return committing
		}
		return running
	case lookers.has(program):
		if slices.Contains(args, ">") || slices.Contains(args, ">>") || program == "sed" && len(args) > 0 && strings.HasPrefix(args[0], "-i") {
			return running
		}
		return looking
	}
	names := []string{strings.TrimSuffix(program, ".sh")}
	if runners.has(program) {
		for _, arg := range args[:min(len(args), 4)] {
			name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), ":")
			names = append(names, name)
		}
	}
	switch {
	case containsAny(strings.Join(names, " "), " install", " add"):
		return running
	case slices.ContainsFunc(names, testers.has):
		return testing
	case slices.ContainsFunc(names, builders.has):
		return building
	}
	return running
}
