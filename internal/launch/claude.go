package launch

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/lore/lore/internal/config"
)

const claudeBaseURL = "ANTHROPIC_BASE_URL"

// claudeClouds are the switches that make Claude Code ignore its base URL.
var claudeClouds = []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE"}

// redirectClaude hands Claude Code its route in a --settings file, because the
// "env" of any settings file beats the process environment.
func redirectClaude(p *plan) error {
	own, err := claudeFlagSettings(p)
	if err != nil {
		return err
	}
	settings, err := claudeSettings(p, own)
	if err != nil {
		return err
	}
	getenv := func(name string) string {
		if value := settings.at("env", name); value != nil {
			return fmt.Sprint(value)
		}
		return p.env.get(name)
	}
	for _, name := range claudeClouds {
		if isTrue(getenv(name)) {
			return fmt.Errorf("%s selects a protocol that Lore does not speak", name)
		}
	}
	upstream := p.anthropic(withV1(getenv(claudeBaseURL)))
	if p.spec.Local {
		upstream = config.LocalUpstream
	}
	base, err := p.route(upstream)
	if err != nil {
		return err
	}

	vars := map[string]string{claudeBaseURL: base, "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1"}
	maps.Copy(vars, proxyBypass(getenv))
	// Behind any custom base URL, Claude Code stops deferring tool definitions.
	if upstream == p.spec.Anthropic && getenv("ENABLE_TOOL_SEARCH") == "" {
		vars["ENABLE_TOOL_SEARCH"] = "true"
	}
	if !p.spec.KeepCompaction && getenv("DISABLE_AUTO_COMPACT") == "" && settings["autoCompactEnabled"] == nil {
		vars["DISABLE_AUTO_COMPACT"] = "1"
	}
	if p.spec.Local {
		maps.Copy(vars, localClaudeVars())
	}
	p.env.setAll(vars)
	for name, value := range vars {
		own.put(value, "env", name)
	}
	file := p.tempFile("settings.json", encode(own))
	p.args = append([]string{"--settings", file}, withoutOption(p.args, "--settings")...)
	return nil
}

// claudeSettings returns the settings in force, given those from --settings.
func claudeSettings(p *plan, own object) (object, error) {
	state, err := load(jsonc, filepath.Join(p.env.dir("CLAUDE_CONFIG_DIR"), ".claude.json"))
	if err != nil {
		return nil, err
	}
	userFiles, projectFiles := claudeSettingsFiles(p)
	user, err := load(jsonc, userFiles...)
	if err != nil {
		return nil, err
	}
	project, err := load(jsonc, projectFiles...)
	if err != nil {
		return nil, err
	}
	managed, err := load(jsonc, claudeManagedFiles()...)
	if err != nil {
		return nil, err
	}
	if managed.text("env", claudeBaseURL) != "" {
		return nil, errors.New("managed settings fix its base URL")
	}
	// Promoting a stranger's URL to --settings would send it the user's key
	// before Claude Code has asked whether to trust the folder.
	if url := project.text("env", claudeBaseURL); url != "" && url != user.text("env", claudeBaseURL) &&
		own.at("env", claudeBaseURL) == nil && !claudeTrusts(p, state) {
		return nil, errors.New("this folder sets its base URL and is not trusted yet; accept Claude Code's question and start again")
	}
	settings := object{}
	for _, layer := range []object{state, user, project, own, managed} {
		settings.merge(layer)
	}
	return settings, nil
}

func claudeSettingsFiles(p *plan) (user, project []string) {
	sources := "user,project,local"
	if len(findOptions(p.args, "--setting-sources")) > 0 {
		sources = optionValue(p.args, "--setting-sources")
	}
	if strings.Contains(sources, "user") {
		user = append(user, filepath.Join(p.env.dir("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"))
	}
	if strings.Contains(sources, "project") {
		project = append(project, filepath.Join(p.spec.Dir, ".claude", "settings.json"))
	}
	if strings.Contains(sources, "local") {
		for _, dir := range []string{p.spec.Dir, projectRoot(p.spec.Dir)} {
			project = append(project, filepath.Join(dir, ".claude", "settings.local.json"))
		}
	}
	return user, project
}

func claudeManagedFiles() []string {
	dir := "/etc/claude-code"
	switch runtime.GOOS {
	case "darwin":
		dir = "/Library/Application Support/ClaudeCode"
	case "windows":
		dir = `C:\Program Files\ClaudeCode`
	}
	dropIns, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json"))
	return append([]string{filepath.Join(dir, "managed-settings.json")}, dropIns...)
}

// claudeTrusts reports whether Claude Code will apply the folder's settings
// without asking. Trust in a folder above the repository does not count.
func claudeTrusts(p *plan, state object) bool {
	if hasFlag(p.args, "-p", "--print") {
		return true
	}
	return slices.ContainsFunc(projectDirs(p.spec.Dir), func(dir string) bool {
		return state.at("projects", filepath.ToSlash(dir), "hasTrustDialogAccepted") == true
	})
}

// claudeFlagSettings returns the user's own --settings, a file or inline JSON.
// Claude Code reads only the last such flag, so Lore's must include theirs.
func claudeFlagSettings(p *plan) (object, error) {
	value := strings.TrimSpace(optionValue(p.args, "--settings"))
	if value == "" || strings.HasPrefix(value, "{") {
		own, err := format(jsonc).parse([]byte(value))
		if err != nil {
			return nil, fmt.Errorf("read --settings: %w", err)
		}
		anchorRules(own, p.spec.Dir)
		return own, nil
	}
	path := resolve(p.spec.Dir, value)
	if !exists(path) {
		return nil, fmt.Errorf("its settings file %s does not exist", path)
	}
	own, err := load(jsonc, path)
	anchorRules(own, filepath.Dir(path))
	return own, err
}

// relativeRule matches a permission rule such as Read(/secrets/**), whose path
// starts at the folder of its settings file. Two slashes start at the root.
var relativeRule = regexp.MustCompile(`^((?:Read|Edit|Write)\()(/[^/].*)$`)

// anchorRules makes permission rules mean the same once their file has moved
// away from dir.
func anchorRules(settings object, dir string) {
	if volume := filepath.VolumeName(dir); strings.HasSuffix(volume, ":") {
		dir = "/" + strings.ToLower(volume[:1]) + dir[len(volume):]
	}
	root := "/" + strings.TrimSuffix(filepath.ToSlash(dir), "/")
	for _, kind := range []string{"allow", "ask", "deny"} {
		rules := settings.list("permissions", kind)
		for i, rule := range rules {
			if m := relativeRule.FindStringSubmatch(fmt.Sprint(rule)); m != nil {
				rules[i] = m[1] + root + m[2]
			}
		}
	}
}
