package llama

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/model/hub"
)

// An Installer is one way to get llama-server onto this machine.
type Installer struct {
	Name string // "homebrew", "release" or "conda-forge"
	Does string // what to ask the user, such as "run `brew install llama.cpp`"

	run func(context.Context, io.Writer) error
}

// Installers lists the ways that this machine has, the best first. The release comes
// before conda-forge, whose builds for x86 processors use no AVX.
func Installers(env config.Env) (ways []Installer) {
	add := func(name string, command ...string) bool {
		if _, err := exec.LookPath(command[0]); err != nil {
			return false
		}
		ways = append(ways, Installer{name, "run `" + strings.Join(command, " ") + "`", func(ctx context.Context, out io.Writer) error {
			cmd := exec.CommandContext(ctx, command[0], command[1:]...)
			cmd.Stdout, cmd.Stderr = out, out
			return cmd.Run()
		}})
		return true
	}
	add("homebrew", "brew", "install", "llama.cpp")
	if env.ModelsDir == "" {
		return ways
	}
	r := release{index: releaseIndex, builds: buildsFor(runtime.GOOS, runtime.GOARCH, hasGraphics()), dir: EngineDir(env)}
	if r.builds != nil {
		ways = append(ways, Installer{"release", "download llama.cpp's latest release from GitHub into " + r.dir + ", and check its SHA-256", r.install})
	}
	for _, conda := range []string{"micromamba", "mamba", "conda"} {
		if add("conda-forge", conda, "create", "--yes", "--prefix", r.dir, "--override-channels", "--channel", "conda-forge", "llama.cpp") {
			break
		}
	}
	return ways
}

func hasGraphics() bool {
	_, card := os.Stat("/dev/dri")
	_, nvidia := os.Stat("/dev/nvidiactl")
	return runtime.GOOS == "windows" || card == nil || nvidia == nil
}

// Install installs the engine, and checks that it runs. Out gets what there is to tell.
func (s *Supervisor) Install(ctx context.Context, way Installer, out io.Writer) (*Engine, error) {
	if s.env.Offline {
		return nil, hub.ErrOffline
	}
	if err := way.run(ctx, out); err != nil {
		return nil, fmt.Errorf("%s: %w", way.Does, err)
	}
	e, err := s.Engine()
	if errors.Is(err, ErrNoEngine) {
		err = fmt.Errorf("%s is still not on the PATH: set LORE_LLAMA_SERVER to it", program)
	}
	return e, err
}
