package browser

import (
	_ "embed"
	"regexp"
	"strings"
	"testing"
)

//go:embed audit.js
var audit string

// markup would run, or leave an element behind, wherever it was not escaped.
const markup = ` '"><b data-injected></textarea></title></svg><img data-injected src=x onerror=injected=1><script>injected=1</script>{{.}} javascript:injected=1 `

// An address without its ids and values stands for a kind of page.
var particulars = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]+|=[^&]*|#.*`)

func TestEveryPageIsReadableAndShowsStoredTextAsText(t *testing.T) {
	l := story(t, markup+strings.Repeat("W", 120)+"\u202e")
	b, seen, marked := newTab(t, l), map[string]bool{}, 0
	script := strings.TrimSuffix(strings.TrimSpace(audit[strings.Index(audit, "\n"):]), ";")
	queue := []string{"", "search?q=%3Cb+data-injected%3E+payment", "knowledge?q=%22%3E%3Cb+data-injected%3E", "erase/confirm?part=everything", "%3Cb%20data-injected%3E", "/ui/sign-in?next=%22%3E%3Cb+data-injected%3E"}
	for ; len(queue) > 0; queue = queue[1:] {
		kind := strings.TrimPrefix(particulars.ReplaceAllString(queue[0], ""), "/ui/projects//")
		if seen[kind] || strings.HasSuffix(kind, "/text") {
			continue
		}
		if seen[kind] = true; len(seen) > 60 {
			t.Fatalf("the links do not end: %s", kind)
		}
		if b.open(queue[0]); strings.Contains(b.text(), "<script>injected=1</script>") {
			marked++
		}
		b.MustEval(`() => document.querySelectorAll("main details").forEach(d => d.open = true)`)
		for theme, width := range map[string]int{"light": 1280, "dark": 360} {
			for _, fault := range b.prefer(theme).resize(width, 800).MustEval(script).Arr() {
				t.Errorf("%s, %s at %d: %s", kind, theme, width, fault.Str())
			}
		}
		for _, link := range b.MustEval(`() => [...document.links].map(a => a.pathname + a.search)`).Arr() {
			queue = append(queue, link.Str())
		}
	}
	for _, kind := range strings.Fields(`knowledge/ knowledge//edit knowledge//delete conversations/ conversations//delete requests/ events/ observations/
		observations//delete review agents runs/ runs//packs/ state models erase`) {
		if !seen[kind] {
			t.Errorf("no link led to %s", kind)
		}
	}
	if marked < 15 {
		t.Errorf("only %d pages show the stored text", marked)
	}
}
