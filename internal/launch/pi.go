package launch

import (
	"path/filepath"
	"slices"
)

// piCommands manage Pi's packages, and are only recognised as the first argument.
var piCommands = []string{"config", "install", "list", "remove", "uninstall", "update"}

// redirectPi loads Lore's extension.
func redirectPi(p *plan) error {
	if len(p.args) == 0 || !slices.Contains(piCommands, p.args[0]) {
		p.args = slices.Insert(p.args, 0, "--extension", p.lendPlugin("pi"))
	}
	return nil
}

func piDir(env environ) string { return env.dir("PI_CODING_AGENT_DIR", ".pi", "agent") }

// piChoseCompaction reports whether the user set Pi's compaction, or may have.
func piChoseCompaction(p *plan) bool {
	settings, err := load(jsonc, filepath.Join(piDir(p.env), "settings.json"), filepath.Join(p.spec.Dir, ".pi", "settings.json"))
	return err != nil || settings.at("compaction", "enabled") != nil
}
