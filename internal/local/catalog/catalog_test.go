package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lore/lore/internal/config"
)

func TestChooseGoesByTheWholeQuantisation(t *testing.T) {
	names := strings.Fields(`README.md mmproj-m-F16.gguf m-BF16.gguf m-F16.gguf m-Q4_K_M-draft.gguf m-Q4_K_M.gguf m.Q4_K.gguf
		m-IQ2_S.gguf m_q5_0.gguf Q8_0/m-Q8_0-00002-of-00002.gguf Q8_0/m-Q8_0-00001-of-00002.gguf`)
	for quant, want := range map[string]string{
		"q4_k_m": "m-Q4_K_M.gguf", "Q4_K": "m.Q4_K.gguf", "F16": "m-F16.gguf", "Q5_0": "m_q5_0.gguf", "Q2_S": "",
		"Q8_0": "Q8_0/m-Q8_0-00001-of-00002.gguf Q8_0/m-Q8_0-00002-of-00002.gguf",
	} {
		files, err := Model{LocalModel: config.LocalModel{Quant: quant}}.choose(names)
		if got := strings.Join(files.All(), " "); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: %q, %v", quant, got, err)
		}
	}
}

func TestNamesOnTheHub(t *testing.T) {
	c := New(config.Env{ModelsDir: t.TempDir()}, config.Local{})
	for name, want := range map[string]string{
		"Specialist": "tiiuae/Falcon-H1-1.5B-Instruct-GGUF:Q4_K_M", "ornith-1.0-9b": "deepreinforce-ai/Ornith-1.0-9B-GGUF:Q4_K_M",
		"a/b": "a/b:Q4_K_M", "hf.co/a/b:Q8_0": "a/b:Q8_0", "a/b/c/d.gguf": "a/b/c/d.gguf",
		"https://huggingface.co/a/b/tree/main": "a/b:Q4_K_M", "https://huggingface.co/a/b/resolve/main/d.gguf?download=true": "a/b/d.gguf",
		"a/b/../../../c.gguf": "", "/etc/c.gguf": "", "b": "",
	} {
		if m, err := c.Resolve(name); (err != nil) != (want == "") || err == nil && m.Source() != want {
			t.Errorf("%s: %s, %v", name, m.Source(), err)
		}
	}
}

func TestAnOwnFileIsFoundFromTheSettingsAndNeverRemoved(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "mine.gguf")
	os.WriteFile(path, []byte("GGUF"), 0o600)
	c := New(config.Env{ModelsDir: dir, ConfigFile: filepath.Join(dir, "config.json")}, config.Local{Primary: config.LocalModel{File: " mine.gguf"}})
	err := c[0].Remove()
	if files, err2 := c[0].Locate(); err != nil || err2 != nil || files.Shards[0] != path || c.Unused() != nil {
		t.Errorf("%v, %v, %v, %v", files, err, err2, c.Unused())
	}
}

func TestAnUnfinishedDownloadIsMissingAndCanBeRemoved(t *testing.T) {
	dir := t.TempDir()
	part := filepath.Join(dir, "a", "b", "m-Q4_K_M.gguf."+strings.Repeat("0", 12)+".part")
	os.MkdirAll(filepath.Dir(part), 0o700)
	os.WriteFile(part, []byte("GGUF"), 0o600)
	m := NewModel(config.Env{ModelsDir: dir}, "m", config.LocalModel{Repo: "a/b"})
	if _, err := m.Locate(); !errors.Is(err, ErrMissing) || m.Downloaded() != 4 {
		t.Errorf("%v, with %d bytes", err, m.Downloaded())
	}
	err := m.Remove()
	if left, _ := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("%v, leaving %v", err, left)
	}
}
