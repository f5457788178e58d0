package launch

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

const openCodeInline = "OPENCODE_CONFIG_CONTENT"

// redirectOpenCode adds Lore's plugin to OPENCODE_CONFIG_CONTENT, whose list of plugins
// OpenCode joins with those of the user's files.
func redirectOpenCode(p *plan) error {
	if hasFlag(p.args, "--pure") || isTrue(p.env.get("OPENCODE_PURE")) {
		return errors.New("it loads no plugins in its pure mode")
	}
	inline, err := inlineConfig(p)
	if err != nil {
		return err
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(p.lendPlugin("opencode")), "/")}
	inline["plugin"] = append(inline.list("plugin"), file.String())
	p.env.set(openCodeInline, encode(inline))

	// Before it loads any plugin, OpenCode waits for a package from the npm registry,
	// which Lore's does not need. Without a network that would take a minute or more.
	var lent []string
	for _, setting := range [][2]string{{"npm_config_fetch_retries", "0"}, {"npm_config_fetch_timeout", "10000"}} {
		if name := setting[0]; !p.env.has(name) && !p.env.has(strings.ToUpper(name)) {
			p.env.set(name, setting[1])
			lent = append(lent, name)
		}
	}
	p.env.set("LORE_RUN_UNSET", strings.Join(lent, " "))
	return nil
}

func inlineConfig(p *plan) (object, error) {
	inline, err := format(jsonc).parse([]byte(p.env.get(openCodeInline)))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", openCodeInline, err)
	}
	return inline, nil
}
