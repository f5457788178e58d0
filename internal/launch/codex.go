package launch

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// redirectCodex overrides the base URL of each provider with -c. Providers keep
// their names, and with them their logins and their lists of past threads.
//
// Codex has no variable for a base URL and reads no file outside its home, so
// its routes are on the command line. It has no switch for auto-compaction.
func redirectCodex(p *plan) error {
	overrides := findOptions(p.args, "-c", "--config")
	config, err := codexConfig(p, overrides)
	if err != nil {
		return err
	}
	providers := config.object("model_providers")
	switch active := cmp.Or(config.text("model_provider"), "openai"); {
	case hasFlag(p.args, "--oss"):
		return errors.New("--oss manages a local server through that server's own API")
	case hasFlag(p.args, "--cloud") || optionValue(p.args, "--remote") != "":
		return errors.New("its requests are made on another machine")
	case active != "openai" && (providers[active] == nil || active == "amazon-bedrock"):
		return fmt.Errorf("its provider %q has no base URL that Lore can replace", active)
	}

	// URLs go unquoted: Codex takes a value that is not TOML as a string.
	var ours, dotted []string
	if base, err := p.route(p.openAI(config.text("openai_base_url"))); err != nil {
		p.warnDirect(`codex's provider "openai"`, err)
	} else {
		ours = append(ours, "-c", "openai_base_url="+base+"/v1")
	}
	for _, id := range providers.keys() {
		if id == "openai" || id == "amazon-bedrock" {
			continue
		}
		base, err := p.route(p.openAI(providers.text(id, "base_url")))
		switch {
		case err != nil:
			p.warnDirect(fmt.Sprintf("codex's provider %q", id), err)
		case strings.Contains(id, "."):
			dotted = append(dotted, fmt.Sprintf("%q={base_url=%q}", id, base+"/v1"))
		default:
			ours = append(ours, "-c", "model_providers."+id+".base_url="+base+"/v1")
		}
	}

	p.args = slices.Insert(p.args, afterOverrides(p.args), ours...)
	// A key's path cannot quote a dot, so those providers are set as one table.
	// It goes first, because it replaces earlier overrides inside that table.
	if len(dotted) > 0 {
		p.args = slices.Insert(p.args, 0, "-c", "model_providers={"+strings.Join(dotted, ",")+"}")
	}
	return nil
}

// afterOverrides returns where Lore's go. The last override of a key wins, at whichever
// subcommand it stands.
func afterOverrides(args []string) int {
	if overrides := findOptions(args, "-c", "--config"); len(overrides) > 0 {
		return overrides[len(overrides)-1].end
	}
	return 0
}

// codexConfig returns the settings in force. A project's .codex/config.toml is
// not among them, because Codex does not let it choose a provider.
func codexConfig(p *plan, overrides []option) (object, error) {
	home := p.env.dir("CODEX_HOME", ".codex")
	profile := optionValue(p.args, "-p", "--profile")
	files := []string{"/etc/codex/config.toml"}
	if !hasFlag(p.args, "--ignore-user-config") {
		files = append(files, filepath.Join(home, "config.toml"))
	}
	if profile != "" {
		files = append(files, filepath.Join(home, profile+".config.toml"))
	}
	config, err := load(toml.Unmarshal, files...)
	if err != nil {
		return nil, err
	}

	flags := object{}
	for _, o := range overrides {
		if key, value, ok := strings.Cut(o.value, "="); ok {
			flags.put(codexValue(strings.TrimSpace(value)), strings.Split(strings.TrimSpace(key), ".")...)
		}
	}
	// Earlier versions of Codex keep profiles inside config.toml.
	config.merge(config.object("profiles", cmp.Or(profile, flags.text("profile"), config.text("profile"))))
	config.merge(flags)
	return config, nil
}

// codexValue decodes the value of an override: TOML, or else a bare string.
func codexValue(text string) any {
	if doc, err := format(toml.Unmarshal).parse([]byte("value = " + text)); err == nil {
		return doc["value"]
	}
	return strings.Trim(text, `"'`)
}
