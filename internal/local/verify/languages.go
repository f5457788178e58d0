package verify

import (
	"errors"
	"fmt"
	goparser "go/parser"
	"go/scanner"
	"go/token"
	"io"
	"slices"
	"strings"

	esbuild "github.com/evanw/esbuild/pkg/api"
	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"
)

var goFrames = []frame{
	{"package p;", ""},
	{"package p; func _() {", "\n}"},
	{"", ""},
	{"package p; func _() { switch {", "\n}}"},
	{"package p; type _ struct {", "\n}"},
	{"package p; type _ interface {", "\n}"},
	{"package p; var _ = T{", "\n}"},
}

// maxParts bounds how often a Go snippet is split.
const maxParts = 40

// parseGo also takes declarations mixed with statements, as a function and then a
// call of it: the snippet may be split wherever a line starts in the first column.
func parseGo(code string) *finding {
	whole := framed(code, goFrames, parseGoFile)
	if whole == nil || strings.HasPrefix(code, "package ") {
		return whole
	}
	start, end, parts := 0, 0, 0
	for line := range strings.Lines(code) {
		if end > start && strings.IndexByte(" \t\n})", line[0]) < 0 {
			if parts++; parts > maxParts {
				return whole
			}
			if framed(code[start:end], goFrames, parseGoFile) == nil {
				start = end
			}
		}
		end += len(line)
	}
	return framed(strings.Repeat("\n", strings.Count(code[:start], "\n"))+code[start:], goFrames, parseGoFile)
}

func parseGoFile(code string) *finding {
	_, err := goparser.ParseFile(token.NewFileSet(), "", code, goparser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return invalid(list[0].Pos.Line, list[0].Msg)
	}
	return nil
}

var scriptFrames = []frame{
	{"", ""},
	{"async function* _() {", "\n}"},
	{"class _ extends B {", "\n}"},
	{"({", "\n})"},
	{"(", "\n)"},
	{"switch (_) {", "\n}"},
}

func parseJavaScript(code string) *finding { return parseScript(code, esbuild.LoaderJSX) }

func parseTypeScript(code string) *finding {
	f := parseScript(code, esbuild.LoaderTS, frame{"interface _ {", "\n}"}, frame{"declare namespace _ {", "\n}"})
	if f == nil || !strings.Contains(code, "</") && !strings.Contains(code, "/>") {
		return f
	}
	return parseScript(code, esbuild.LoaderTSX)
}

// contextual are parts of esbuild's errors that are about what surrounds a snippet,
// or about a before and an after in one block.
var contextual = []string{
	"already been declared", "Multiple exports", "not declared in this file", "must be declared in an enclosing class",
	"Top-level return", `Cannot use "break"`, `Cannot use "continue"`, "because it is a constant",
}

func parseScript(code string, loader esbuild.Loader, more ...frame) *finding {
	if strings.HasPrefix(code, "<") {
		more = append(more, frame{"<>", "</>"})
	}
	return framed(code, slices.Concat(scriptFrames, more), func(code string) *finding {
		for _, e := range esbuild.Transform(code, esbuild.TransformOptions{Loader: loader, JSX: esbuild.JSXPreserve}).Errors {
			if e.Location != nil && !slices.ContainsFunc(contextual, func(part string) bool { return strings.Contains(e.Text, part) }) {
				return invalid(e.Location.Line, e.Text)
			}
		}
		return nil
	})
}

func parseShell(code string) *finding {
	_, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(code), "")
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		return invalid(int(fault.Pos.Line()), fault.Text)
	} else if err != nil {
		return unchecked(err.Error()) // a feature of another shell
	}
	return nil
}

// parseYAML builds nodes and no values, so aliases are not expanded and keys may repeat.
func parseYAML(code string) *finding {
	for decoder := yaml.NewDecoder(strings.NewReader(code)); ; {
		err := decoder.Decode(new(yaml.Node))
		switch {
		case err == nil:
		case errors.Is(err, io.EOF):
			return nil
		case strings.Contains(err.Error(), "unknown anchor"):
			return unchecked("it uses an anchor from elsewhere")
		default:
			f := invalid(1, strings.TrimPrefix(err.Error(), "yaml: "))
			if _, err := fmt.Sscanf(f.message, "line %d:", &f.line); err == nil {
				_, f.message, _ = strings.Cut(f.message, ": ")
			}
			return f
		}
	}
}

func parseTOML(code string) *finding {
	err := toml.Unmarshal([]byte(code), new(map[string]any))
	if err != nil && strings.Contains(err.Error(), "already") {
		return unchecked("it defines a key twice, perhaps as alternatives")
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return invalid(line, strings.TrimPrefix(err.Error(), "toml: "))
	} else if err != nil {
		return invalid(0, err.Error())
	}
	return nil
}
