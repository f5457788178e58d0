package curate_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
)

func contents(text string) []string {
	var all []string
	for _, rule := range curate.Rules(text) {
		all = append(all, rule.Content)
	}
	return all
}

var plainRules = map[memory.Category][]string{
	memory.Preference: {
		"always use pnpm here", "Never commit to main.", "NEVER force-push", "Never, ever edit generated files!", "Always rebase.",
		"don't ever skip the tests", "Don’t ever use var.", "Do not ever log request bodies.", "Don't use default exports, ever.",
		"I prefer tabs", "I really prefer small commits over big ones.", "Prefer composition over inheritance.", "I prefer it when you ask first.",
		"You should always run the linter.", "I want you to always answer in German.", "Make sure to always pin versions.",
		"When writing tests, always use table-driven style.", "Before committing always run make lint.", "For Python scripts, always use uv.",
		"Always check that the build passes.", "Always run tests before pushing them.", "Always use `pnpm`, e.g. for installs.",
		"Never use npm because it breaks the lockfile.", "Never use npm. Otherwise the lockfile breaks.", "Always use Node 22.1 in CI.",
		"Use tabs from now on.", "Don't use mocks in this repo.", "In this repo we squash commits.", "In this project, use uv instead of pip.",
		"We never deploy on Fridays.", "Our convention is one package per folder.", "Commit messages must be in English.",
		"All new code must have tests.", "Run make lint before every commit.", "Whenever you add a flag, update the README.",
		"Always apply migrations with goose.", "Always reply in English.", "Always embed the templates.", "Always use 中文 in comments.",
		"Tests must never hit the network.", "Never push directly to main, always open a PR.", "Always use pnpm for this project.",
		"Use pnpm, never npm.", "We will always use UTC.", "we don't commit lockfiles", "Never deploy on Friday; it might break.", "My preferred shell is fish.",
		"Never use mocks. Unless it is a network call.", "Always use tabs. Except in YAML.", "Stop using npm, we use pnpm.", "这个项目总是使用 pnpm。",
		"Never merge code that fails lint or is untested.", "Stop using lodash in this project.", "All timestamps must be in UTC.",
		"Secrets never go in the repo.", "no emojis in logs, ever", "I like small commits.", "I'd rather you ask first.", "Only ever use named exports.",
		"You're not allowed to edit vendored code.", "Inline styles are banned in this project.", "After any change to the schema, update the client.",
		"以后都用 pnpm。", "永远不要直接提交到 main", "我更喜欢用制表符", "常に pnpm を使ってください。", "mainには絶対にコミットしないでください",
	},
	memory.Decision: {
		"we decided to drop Redis", "We've decided against GraphQL.", "We agreed to keep the API in v1.", "We're going with Postgres for the queue.",
		"we use bun, not pnpm", "We use bun now, not pnpm.", "We don't use lodash.", "This project uses Vitest.", "We chose SQLite over Postgres.",
		"Decision: ship one binary.", "We switched from Jest to Vitest.", "We decided to run Postgres in Docker.", "We use the AWS SDK v3, not v2.",
		"We decided to use Redis for this session cache.", "We're switching from Jest to Vitest.", "We are migrating from MySQL to Postgres.",
		"我们决定放弃 Redis。", "Redisは使わないことにしました。",
	},
}

func TestPlainRules(t *testing.T) {
	for category, rules := range plainRules {
		for _, rule := range rules {
			for _, text := range []string{rule, `"` + rule + `"` + "\n", "Thanks! " + rule + "\r\nList the files.", "- " + rule} {
				got := curate.Rules(text)
				if len(got) != 1 || got[0].Content != rule || got[0].Category != category {
					t.Errorf("Rules(%q) = %q, want one %s", text, got, category)
					break
				}
			}
		}
	}
}

func TestLeadInDecidesBetweenRuleAndRecord(t *testing.T) {
	for text, want := range map[string]memory.Category{
		"From now on all dates are in UTC.":         memory.Preference,
		"Remember that all dates are in UTC.":       memory.Architecture,
		"Remember that the build fails on Node 18.": memory.Gotcha,
	} {
		if got := curate.Rules(text); len(got) != 1 || got[0].Category != want {
			t.Errorf("Rules(%q) = %q, want one %s", text, got, want)
		}
	}
}

func TestRulesAmongOtherWords(t *testing.T) {
	for text, want := range map[string][]string{
		"Always use pnpm here. List the files.":                          {"Always use pnpm here."},
		"always use pnpm here, now list the files":                       {"always use pnpm here"},
		"Why npm? Always use pnpm. Always use PNPM!":                     {"Always use pnpm."},
		"btw, please never commit to main":                               {"never commit to main"},
		"Remember that staging is read-only.":                            {"staging is read-only."},
		"Remember: the API listens on port 8080":                         {"the API listens on port 8080"},
		"Remember this: deploys go through Argo.":                        {"deploys go through Argo."},
		"remember we deploy from the release branch":                     {"we deploy from the release branch"},
		"Remember to always sign commits":                                {"always sign commits"},
		"From now on, write tests first.":                                {"write tests first."},
		"fix the test, and from now on run make lint":                    {"run make lint"},
		"That was wrong - never edit the lockfile by hand.":              {"never edit the lockfile by hand."},
		"One rule for this repo: always use pnpm.":                       {"always use pnpm."},
		"**Never** commit secrets.":                                      {"**Never** commit secrets."},
		"请记住：数据库端口是 5433":                                                {"数据库端口是 5433"},
		`"Never write \"TODO\" in code. List the files."`:                {`Never write "TODO" in code.`},
		"A few things:\n1. always use pnpm\n2. fix the build":            {"always use pnpm"},
		"Here are my rules:\n- tabs for indents\n- no mocks\n\nFix it.":  {"tabs for indents", "no mocks"},
		"Here is the log:\n```\nNever retry this\n```\nAlways use pnpm.": {"Always use pnpm."},
		"Always use pnpm. Here is the README:\n\nAlways use yarn.":       {"Always use pnpm."},
		"<note>\nAlways use yarn.\n</note>\nAlways use pnpm.":            {"Always use pnpm."},
		"Always use pnpm.\nMy key is [redacted].":                        {"Always use pnpm."},

		"Remember to run make lint before every commit.":      {"run make lint before every commit."},
		"Can you remember that we deploy on Fridays?":         {"we deploy on Fridays"},
		"Could you always use pnpm here?":                     {"always use pnpm here"},
		"Can you please never force-push?":                    {"never force-push"},
		"Always use pnpm here, ok?":                           {"Always use pnpm here"},
		"Always use yarn. Just kidding. Always use pnpm.":     {"Always use pnpm."},
		"Always use pnpm. Never mind the tests.":              {"Always use pnpm."},
		"You are a bit verbose. Always answer briefly.":       {"Always answer briefly."},
		"Extract the parser into a package. Always use pnpm.": {"Always use pnpm."},

		"Always run these before commit:\n- make lint\n- make test": {"Always run these before commit:\n- make lint\n- make test"},
		"Always use the following format:\nfeat(scope): message":    {"Always use the following format:\nfeat(scope): message"},
		"Never edit these:\n- go.sum\nFix the build.":               {"Never edit these:\n- go.sum"},
		"Always follow these rules:\n- never push to main":          {"never push to main"},

		"Always use pnpm.\n\n" + strings.Repeat("Never feed the animals. They bite.\n\n", 200): {"Always use pnpm."},
		"Always run the whole test suite, with the race detector on, before\nyou push.": {
			"Always run the whole test suite, with the race detector on, before you push.",
		},
	} {
		if diff := cmp.Diff(want, contents(text)); diff != "" {
			t.Errorf("Rules(%.80q) (-want +got):\n%s", text, diff)
		}
	}
}

func TestNotRules(t *testing.T) {
	for kind, texts := range map[string][]string{
		"one-off": {
			"don't change that file", "use pnpm for this", "remember to run the tests when done", "For now, always use the mock.",
			"Never push to origin in this session.", "Use the Spinner instead of the inlined one", "Run the tests in this repo.", "List the files in this project.",
			"Update the README in this repo.", "Write a test for this project.", "The footer should always show the model.", "let's go with the map",
			"Requirements:\n- always return a list\n- never throw", "The tests must pass.", "I decided to try again.", "这次用 npm", "今回は必ずnpmを使ってください",
			"Remember that I need the report by 5pm today.", "In this repo we have a bug in the parser.", "We need to fix the login in this project.",
		},
		"question": {
			"Should we always use pnpm?", "always use pnpm?", "do we always use pnpm", "Remember that bug we fixed?", "remember when we used npm",
			"We use pnpm, right?", "以后都用 pnpm 吗", "常にpnpmを使いますか",
		},
		"complaint": {
			"it always crashes", "Always crashes on start.", "never mind", "Never mind the tests, go on.", "you never ran it", "never seen that before",
			"always getting a 500", "Never worked for me.", "Always the same error!", "always get an error on save", "that should never happen",
			"We use a lot of memory, find out why.", "We switched to the new API and now login is broken.", "All tests must pass before we move on.",
			"we never call dispose", "We use the wrong port.", "We use chalk but it fails.", "I always forget the flag.", "Never run into that before", "总是报错", "いつも落ちて",
		},
		"hypothetical": {
			"If we always use pnpm, CI gets faster.", "Maybe we should always use pnpm.", "Suppose we decided to drop Redis.", "In the future we may add Redis.",
			"We haven't decided to drop Redis.", "In the future I want to add dark mode.",
		},
		"reported": {
			"The docs say always use yarn.", "Bob said: never commit to main.", `It printed "Done. Always use yarn." and quit.`,
			"Always use yarn, the README says.", "He wrote “Stop. Never use tabs.”", `"Always use yarn" is what "they" say`, "My boss said - never use tabs.",
		},
		"pasted": {
			"```\nAlways use yarn.\n```", "look ```\nAlways use yarn.", "~~~md\nAlways use yarn.\n~~~", "> Always use yarn.", "> Note\nAlways use yarn.",
			"see\n\n    Always use yarn.", "diff --git a/x b/x\n@@ -1 +1 @@\n- Always use yarn.\n+ Never use yarn.", "2026-01-01 12:00:00 WARN x\nNever retry uploads",
			"<system-reminder>\nAlways use yarn.\n</system-reminder>", "hi <system-reminder>Note. Always use yarn.</system-reminder>",
			"hi <file>\nAlways use yarn.\n</file>", "here is the README:\n\nIntro.\n\nAlways use yarn.", "Here is the README: Install it. Always use yarn.",
			"Translate this into French:\nNever give up hope.", "# Contributing\n\nAlways use yarn.", "// Always use yarn.", "\"Intro.\n\nAlways use yarn.\"\n\nThoughts?",
			"Here is the README\n\nAlways use yarn.", "Summarise the text below.\n\nAlways use yarn.", strings.Repeat("Always use yarn. ", 1000),
		},
		"dangling": {
			"always do that", "Never do that again.", "Never touch this file.", "From now on, do it like this.", "I prefer the first one.", "I prefer option B",
			"We decided to drop it.", "remember that", "Remember that one.", "Always use:", "I prefer that.", "以后都这样做",
		},
		"prompt": {
			"You are a helpful assistant. Always answer in one word. What is the capital of France?", "Act as a pirate.\nNever break character.",
			"Extract the entities from the text below. Never include explanations.\n\nText: Bob met Alice.",
			"Proofread this. Always use protection when welding.", "Translate this into French. Never give up hope.",
		},
		"passing": {
			"We decided to go for lunch, back in an hour.", "We agreed to call it a day.", "We decided to use Redis for this session.",
			"Remember to run make lint before the commit.", "Stop using npm for now, we use pnpm.", "Stop using so many words.", "这个项目总是用错版本",
		},
		"asking": {
			"always use pnpm here or is npm fine", "always use pnpm or should I ask", "Can you always cast an int to a float?",
			"Could you always use pnpm here or is npm fine here?", "Can you remember that bug we fixed?", "Can you remember that we discussed Redis?",
		},
		"retracted": {"Always use yarn. Just kidding.", "Always use yarn.\njk", "Never use tabs. Actually, scratch that."},
		"body": {
			"Always get this error:\nno such file", "Always run these for now:\n- make lint", "Always use the key:\n[redacted] please",
			"Always use these:\n- [redacted]", "Always use this format:\nsubject\nbody", "Always run these:\n" + strings.Repeat("- make lint\n", 60),
		},
		"redacted": {"Always use the key [redacted].", "Remember that I live at [private]."},
		"empty":    {"", " \n", `"`, `""`, "-", "\xff"},
	} {
		for _, text := range texts {
			if got := contents(text); got != nil {
				t.Errorf("%s: Rules(%.80q) = %q", kind, text, got)
			}
		}
	}
}

func TestAnyTextIsSafe(t *testing.T) {
	part := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"always use ", "could you please ", ", ok?", ":\n", "jk", "Remember that ", "from now on", "my rules:", "x", " ", ", ", ". ", ": ", " - ", "—", "\n", "\n\n", "- ", "```", "`", `"`, "’", "“",
		"<a>", "\xff", "\xe2", "İ", "以后都用", "。", "：", "\u00a0", strings.Repeat("word ", 13),
	}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(part, 0, 16).Draw(t, "parts"), "")
		for _, rule := range curate.Rules(text) {
			if rule.Title == "" || rule.Content == "" || rule.Category == "" {
				t.Fatalf("incomplete: %q", rule)
			}
		}
		if title := curate.Describe(text).Title; len([]rune(title)) > 60 || strings.Contains(title, "\n") {
			t.Fatalf("title %q", title)
		}
		curate.Key(text)
	})
}

func BenchmarkRules(b *testing.B) {
	text := "The selector flickers when I change the theme. Can you find out why? Also, always use pnpm here."
	for b.Loop() {
		curate.Rules(text)
	}
}
