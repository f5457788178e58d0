// Package docs_test checks the manual against the product.
package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/loretest"
	"github.com/lore/lore/internal/standin"
)

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	loretest.Must(t, err)
	return string(data)
}

func TestTheSchemasQueriesRunInSqlite3(t *testing.T) {
	if _, err := exec.LookPath("sqlite3"); err != nil {
		t.Skip("needs the sqlite3 program")
	}
	l := loretest.Start(t, loretest.Options{Provider: standin.Options{Script: standin.Sequence(
		standin.Reply{Calls: []standin.Call{{Name: "bash", Arguments: `{"command":"pnpm install"}`}}})}})
	l.Ask(l.Conversation(standin.Anthropic, "s"), "Always use pnpm here.")
	l.Flush()
	query := func(text string) string {
		out, err := exec.Command("sqlite3", "-readonly", l.Env.DBPath, text).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s\n%s", err, out, text)
		}
		return string(out)
	}

	page := read(t, "schema.md")
	queries := regexp.MustCompile("(?s)```sql\r?\n(.*?)```").FindAllStringSubmatch(page, -1)
	wants := []string{"shop|preference|Always use pnpm here.|client", "person|message||Always use pnpm here.", "|client|pnpm install", "|claude-sonnet"}
	if len(queries) != len(wants) {
		t.Fatalf("%d queries", len(queries))
	}
	for i, q := range queries {
		if got := query(q[1]); !strings.Contains(got, wants[i]) {
			t.Errorf("%sgives %q", q[1], got)
		}
	}
	for table := range strings.FieldsSeq(query(`SELECT name FROM sqlite_schema WHERE sql LIKE '%STRICT%'`)) {
		if !strings.Contains(page, "`"+table+"`") {
			t.Errorf("the table %s is not described", table)
		}
	}
}

func TestEverySettingIsListedWithItsDefault(t *testing.T) {
	page := read(t, "settings.md")
	var check func(prefix string, schema gjson.Result)
	check = func(prefix string, schema gjson.Result) {
		for name, key := range schema.Get("properties").ForEach {
			if key.Get("properties").Exists() {
				check(prefix+name.Str+".", key)
				continue
			}
			row := regexp.MustCompile("`" + prefix + name.Str + "`.*?\\| `?" + key.Get("default").String())
			if name.Str != "$schema" && !row.MatchString(page) {
				t.Errorf("nothing matches %s", row)
			}
		}
	}
	check("", gjson.Parse(read(t, "config.schema.json")))
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	for _, page := range append(pages, "../README.md", "../SECURITY.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(?:#([^)]+))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := strings.ToLower(read(t, filepath.Join(filepath.Dir(page), link[1])))
			if target = strings.NewReplacer("`", "", ",", "", ".", "").Replace(target); !strings.Contains(target, "# "+strings.ReplaceAll(link[2], "-", " ")) && link[2] != "" {
				t.Errorf("%s: %s has no heading %s", page, link[1], link[2])
			}
		}
	}
}
