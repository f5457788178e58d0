// Package localtest runs real llama-server processes in tests, on made-up models of
// each architecture or on a real small one.
//
// `make llama` installs the engine and SmolLM2-135M-Instruct into .tools/. To use
// copies elsewhere, set LORE_TEST_LLAMA to llama-server or the folder it is installed
// in, and LORE_TEST_MODEL to the GGUF file. Tests that lack either skip.
//
//	env := localtest.Env(t)
//	localtest.Configure(t, env, config.Local{Primary: localtest.Model(t, localtest.Qwen35)})
//	models := llama.New(env)
package localtest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/config"
)

// Server returns the path of llama-server, or skips the test.
func Server(t testing.TB) string {
	path := installed(t, "LORE_TEST_LLAMA", "llama")
	for _, candidate := range []string{path, filepath.Join(path, "bin", "llama-server"), filepath.Join(path, "llama-server")} {
		if program, err := exec.LookPath(candidate); err == nil {
			return program
		}
	}
	t.Fatalf("%s holds no llama-server", path)
	return ""
}

// installed returns the path in a variable, or else one in the checkout's .tools.
func installed(t testing.TB, variable, name string) string {
	if path := os.Getenv(variable); path != "" {
		return path
	}
	// A test runs in its package's folder.
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		path := filepath.Join(dir, ".tools", name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	t.Skipf("needs .tools/%s: run `make llama`, or set %s", name, variable)
	return ""
}

// Model returns the settings of a [Tiny] model. It runs on one thread, and a reply
// has 16 tokens unless the request asks for another number.
func Model(t testing.TB, architecture string) config.LocalModel {
	return ModelOf(t, Tiny(architecture))
}

// ModelOf is [Model] for any design.
func ModelOf(t testing.TB, d Design) config.LocalModel {
	path := filepath.Join(t.TempDir(), d.Architecture+".gguf")
	if err := d.Write(path); err != nil {
		t.Fatal(err)
	}
	return config.LocalModel{File: path, Flags: []string{"--threads", "1", "--predict", "16"}}
}

// Instruct returns the settings of SmolLM2-135M-Instruct on one thread, or skips
// the test. Its template has no tools. Keep prompts short: it is slow.
func Instruct(t testing.TB) config.LocalModel {
	path := installed(t, "LORE_TEST_MODEL", filepath.Join("models", "SmolLM2-135M-Instruct-Q8_0.gguf"))
	return config.LocalModel{File: path, Flags: []string{"--threads", "1"}}
}

// Variables returns the environment of a user with a new home folder and the real
// engine, or skips the test.
func Variables(t testing.TB) map[string]string {
	return map[string]string{"HOME": t.TempDir(), "LORE_LLAMA_SERVER": Server(t), "LORE_OFFLINE": "1"}
}

// Env is [Variables] as Lore reads them.
func Env(t testing.TB) config.Env {
	variables := Variables(t)
	env, err := config.FromEnv(func(name string) string { return variables[name] })
	if err != nil {
		t.Fatal(err)
	}
	return env
}

// Configure replaces the user's settings. A zero field keeps its default.
func Configure(t testing.TB, env config.Env, local config.Local) {
	if err := WriteSettings(env.ConfigFile, local); err != nil {
		t.Fatal(err)
	}
}

// WriteSettings is [Configure] outside a test.
func WriteSettings(path string, local config.Local) error {
	data, err := json.Marshal(local)
	if err != nil {
		return err
	}
	if data, err = json.Marshal(map[string]any{"local": withoutZeros(gjson.ParseBytes(data))}); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("write settings: %w", err)
	}
	return os.WriteFile(path, data, 0o600)
}

func withoutZeros(v gjson.Result) any {
	if !v.IsObject() {
		return v.Value()
	}
	object := map[string]any{}
	for key, value := range v.ForEach {
		if value.Raw != "0" && value.Raw != `""` {
			object[key.Str] = withoutZeros(value)
		}
	}
	return object
}
