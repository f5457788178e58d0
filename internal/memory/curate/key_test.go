package curate_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lore/lore/internal/memory/curate"
)

func TestKey(t *testing.T) {
	// The statements in a group share a key, which no other group has.
	groups := [][]string{
		{"Always use pnpm", "always  use\nPNPM.", "Please always use `pnpm`!", "Always use pnpm, please.", "Always use pnpm. Thanks!", "Ａlways use pnpm"},
		{"Never use pnpm"},
		{"Don't use pnpm", "Don’t use pnpm", "do not use pnpm"},
		{"It is safe"}, {"It is not safe"},
		{"Use C"}, {"Use C++", "use c++."}, {"Use C#"},
		{"Use Node 2.2"}, {"Use Node 22"}, {"Use Node >=22"}, {"Offset is -1"}, {"Offset is 1"},
		{"Edit a/b.go", "edit a/b.go."}, {"Edit a/B.go"}, {"Edit a_b.go"},
		{"Use CI/CD", "use CI/CD"},
		{"Run git branch -d"}, {"Run git branch -D"},
		{"Run git add ."}, {"Run git add"}, {"Test ./..."}, {"Test ./"},
		{"请使用 pnpm。", "使用pnpm"}, {"不要使用 pnpm"},
		{"please"}, {"?"}, {"!"}, {"the"}, {"FYI"},

		{"The API uses a read-only replica", "FYI: API uses the read only replica.", "Note that the API actually uses a read-only replica", `"The API uses a read-only replica."`},
		{"The tests don't hit the network", "Basically, tests do not hit the network", "The test doesn't hit the network"},
		{"We never force-push", "never force push"}, {"They never force-push"},
		{"Use tabs, not spaces", "Just use tabs not spaces.", "Btw, please use tabs, not spaces"}, {"Use spaces, not tabs"}, {"Use just tabs, not spaces"},
		{"Retries are slow", "A retry is slow"}, {"Retries were slow"}, {"Retries can be slow"}, {"Retries must be slow"}, {"Some retries are slow"},
		{"It's a cache", "it is a cache", "It is 'cache'"}, {"It's deployed"}, {"It is deployed"}, {"It has deployed"},
		{"We can't ship", "we cannot ship"}, {"We can ship"}, {"We won't ship", "we will not ship"},
		{"Use plan A", "use plan a"}, {"Use plan B"}, {"Use plan"}, {"plan a looks good"}, {"plan looks good"}, {"Use A first"}, {"Use first"},
		{"A runs tests"}, {"Run tests"}, {"Add a to b"}, {"Add to b"},
		{"A few tests fail"}, {"Few tests fail"}, {"Basically all tests fail"}, {"All tests fail"}, {"Just admins deploy"}, {"Admins deploy"},
		{"Don't just run it"}, {"Don't run it"}, {"No, retry"}, {"No retry"}, {"Is it safe?"}, {"Is it safe"},
		{"The job sets a lock"}, {"The job set a lock"}, {"Use https"}, {"Use http"}, {"Close Windows"}, {"Close window"},
		{"Wait 5 ms"}, {"Wait 5 m"}, {"Wait 5 M"}, {"Allow 5 MB"}, {"Allow 5 Mb"}, {"Allow 5MB"}, {"Allow 5Mb"},
		{"n is 10²"}, {"n is 102"}, {"n is 1,5"}, {"n is 15"}, {"n is 1-5"}, {"n is 1 5"}, {"n < 5"}, {"n > 5"},
		{"Drop the users table"}, {"Drop the user table"}, {"Call `users`"}, {"Call `user`"}, {"Call `User`"}, {"Call GetUsers"}, {"Call GetUser"},
		{"Call userID"}, {"Call userId"}, {"Call api-users"}, {"Call api-user"}, {"Set max_jobs"}, {"Set MAX_JOBS"}, {"Set max_job"},
		{`Split at ","`, "Split at ,"}, {`Split at ";"`}, {`Split at ""`}, {`Split at " "`}, {"Split at"},
		{`Print "the end"`}, {`Print "end"`}, {"Say thanks"}, {"Say"},
	}
	owner := map[string]string{}
	for _, group := range groups {
		key := curate.Key(group[0])
		if other, taken := owner[key]; taken || key == "" {
			t.Errorf("%q and %q share the key %q", other, group[0], key)
		}
		owner[key] = group[0]
		for _, text := range group[1:] {
			if got := curate.Key(text); got != key {
				t.Errorf("Key(%q) = %q, want %q", text, got, key)
			}
		}
	}
}

func TestKeyIgnoresPaddingAndNothingElse(t *testing.T) {
	telling := rapid.SliceOfN(rapid.SampledFrom([]string{
		"not", "never", "is", "was", "will", "may", "must", "some", "only", "5", "-5", "5.0", "5s", "5ms", ">", ">=", "v1.2", "v1.20",
		"a/b", "a/B", "B", "C", "job_id", "jobID", "`jobs`", "`the`", "deploy", "deployed", "safe", "unsafe",
	}), 1, 5)
	rapid.Check(t, func(t *rapid.T) {
		words := telling.Draw(t, "words")
		key := curate.Key(strings.Join(words, " "))

		padded := rapid.SampledFrom([]string{"", "FYI, ", "Please note that ", "The "}).Draw(t, "opening") + words[0]
		for _, word := range words[1:] {
			padded += rapid.SampledFrom([]string{" ", "\r\n", " actually "}).Draw(t, "gap") + word
		}
		if !strings.Contains(padded, "The never") && curate.Key(padded+".") != key {
			t.Fatalf("Key(%q) = %q, want %q", padded, curate.Key(padded+"."), key)
		}

		at := rapid.IntRange(0, len(words)-1).Draw(t, "at")
		for _, other := range [][]string{slices.Concat(words[:at], words[at+1:]), slices.Concat(words[:at], telling.Draw(t, "others"), words[at+1:])} {
			if !slices.Equal(words, other) && curate.Key(strings.Join(other, " ")) == key {
				t.Fatalf("%q and %q share the key %q", words, other, key)
			}
		}
	})
}

func BenchmarkKey(b *testing.B) { benchmark(b, curate.Key) }

func BenchmarkKeyOfOneMegabyte(b *testing.B) {
	for name, part := range map[string]string{"prose": statements[0] + " ", "lead-ins": "please ", "quotes": "'a `", "CJK": "数据库 "} {
		text := strings.Repeat(part, 1<<20/len(part))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				curate.Key(text)
			}
		})
	}
}
