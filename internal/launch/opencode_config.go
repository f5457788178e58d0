package launch

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const openCodeInline = "OPENCODE_CONFIG_CONTENT"

// openCodeProviders stands in for OpenCode's cached list of models until its
// first download, and has the same form.
//
//go:embed opencode_providers.json
var openCodeProviders []byte

// openCode is what OpenCode knows about providers when it starts.
type openCode struct {
	*plan
	config    object   // every layer merged, placeholders filled in
	inline    object   // OPENCODE_CONFIG_CONTENT, placeholders kept
	catalogue object   // built-in providers, by id
	logins    object   // stored credentials, by provider id
	chosen    []string // the models asked for or last used, as provider/model
}

func loadOpenCode(p *plan) (*openCode, error) {
	oc := &openCode{plan: p, config: object{}}
	dir := openCodeDir(p)
	for _, path := range oc.configFiles(dir) {
		layer, err := load(oc.withPlaceholders(filepath.Dir(path)), path)
		if err != nil {
			return nil, err
		}
		oc.config.merge(layer)
	}
	content := p.env.get(openCodeInline)
	layer, err := oc.withPlaceholders(dir).parse([]byte(content))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", openCodeInline, err)
	}
	oc.config.merge(layer)
	if oc.inline, err = format(jsonc).parse([]byte(content)); err != nil {
		oc.inline = layer // a placeholder outside a string is not JSON
	}
	if oc.logins, err = load(jsonc, oc.file("XDG_DATA_HOME", ".local/share", "auth.json")); err != nil {
		return nil, err
	}

	// OpenCode, too, does without these two files when they are damaged.
	state, _ := load(jsonc, oc.file("XDG_STATE_HOME", ".local/state", "model.json"))
	oc.catalogue, _ = load(jsonc, cmp.Or(p.env.get("OPENCODE_MODELS_PATH"), oc.file("XDG_CACHE_HOME", ".cache", "models.json")))
	if len(oc.catalogue) == 0 {
		if oc.catalogue, err = format(jsonc).parse(openCodeProviders); err != nil {
			return nil, err
		}
	}

	oc.chosen = []string{optionValue(p.args, "-m", "--model"), oc.config.text("model")}
	if recent := state.list("recent"); len(recent) > 0 {
		last := asObject(recent[0])
		oc.chosen = append(oc.chosen, last.text("providerID")+"/"+last.text("modelID"))
	}
	oc.chosen = slices.DeleteFunc(oc.chosen, func(model string) bool { return model == "" })
	return oc, nil
}

// chosenProviders returns the providers of the chosen models.
func (oc *openCode) chosenProviders() []string {
	ids := make([]string, len(oc.chosen))
	for i, model := range oc.chosen {
		ids[i], _, _ = strings.Cut(model, "/")
	}
	return ids
}

// openCodeDir returns the project's directory, which arguments can change.
func openCodeDir(p *plan) string {
	dir := optionValue(p.args, "--dir")
	if dir == "" && len(p.args) > 0 && p.args[0] != "run" {
		dir = p.args[0]
	}
	dir = resolve(p.spec.Dir, dir)
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return dir
	}
	return p.spec.Dir
}

// file returns the path of one of OpenCode's files. It follows XDG everywhere.
func (oc *openCode) file(variable, underHome, name string) string {
	return filepath.Join(oc.env.dir(variable, underHome), "opencode", name)
}

// configFiles returns the files that may configure the project in dir, weakest
// first.
func (oc *openCode) configFiles(dir string) []string {
	global := oc.file("XDG_CONFIG_HOME", ".config", "config.json")
	files := []string{global}
	add := func(dir string) {
		files = append(files, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"))
	}
	add(filepath.Dir(global))
	if file := oc.env.get("OPENCODE_CONFIG"); file != "" {
		files = append(files, resolve(oc.spec.Dir, file))
	}
	if !isTrue(oc.env.get("OPENCODE_DISABLE_PROJECT_CONFIG")) {
		dirs := projectDirs(dir)
		for _, d := range slices.Backward(dirs) {
			add(d)
		}
		for _, d := range dirs {
			add(filepath.Join(d, ".opencode"))
		}
	}
	add(filepath.Join(oc.env.home(), ".opencode"))
	if extra := oc.env.get("OPENCODE_CONFIG_DIR"); extra != "" {
		add(resolve(oc.spec.Dir, extra))
	}
	return files
}

var (
	envPlaceholder  = regexp.MustCompile(`\{env:([^}]+)\}`)
	filePlaceholder = regexp.MustCompile(`\{file:([^}]+)\}`)
)

// withPlaceholders returns the format of a config in dir: JSON with comments,
// once {env:NAME} and {file:PATH} are filled in.
func (oc *openCode) withPlaceholders(dir string) format {
	return func(data []byte, v any) error {
		data = envPlaceholder.ReplaceAllFunc(data, func(ref []byte) []byte {
			return []byte(oc.env.get(string(envPlaceholder.FindSubmatch(ref)[1])))
		})
		data = filePlaceholder.ReplaceAllFunc(data, func(ref []byte) []byte {
			path := string(filePlaceholder.FindSubmatch(ref)[1])
			if rest, ok := strings.CutPrefix(path, "~/"); ok {
				path = filepath.Join(oc.env.home(), rest)
			}
			text, err := os.ReadFile(resolve(dir, path))
			if err != nil {
				return ref // harmless in a comment, and unroutable in a URL
			}
			quoted := encode(strings.TrimSpace(string(text)))
			return []byte(quoted[1 : len(quoted)-1])
		})
		return jsonc(data, v)
	}
}
