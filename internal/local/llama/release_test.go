//go:build unix

package llama

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/lore/lore/internal/local/localtest"
)

func tarball(t *testing.T, files fstest.MapFS) []byte {
	var data bytes.Buffer
	packer := gzip.NewWriter(&data)
	w := tar.NewWriter(packer)
	must(t, w.AddFS(files))
	w.Close()
	packer.Close()
	return data.Bytes()
}

func zipped(t *testing.T, files fstest.MapFS) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	must(t, w.AddFS(files))
	w.Close()
	return data.Bytes()
}

func TestInstallingARelease(t *testing.T) {
	script, err := os.ReadFile(wrapped(t, localtest.Server(t)))
	must(t, err)
	good := tarball(t, fstest.MapFS{"b1/real": {Data: script}, "b1/llama-server": {Data: []byte("real"), Mode: os.ModeSymlink}})
	broken := tarball(t, fstest.MapFS{"b1/llama-server": {Data: []byte("#!/bin/sh\necho 'libgomp.so.1: not found' >&2; exit 127")}})
	for name, c := range map[string]struct {
		asset           string
		archive, summed []byte
		want            string
	}{
		"tar":           {"llama-b1-bin-ubuntu-x64.tar.gz", good, good, ""},
		"zip":           {"llama-b1-bin-ubuntu-vulkan-x64.zip", zipped(t, fstest.MapFS{program: {Data: script}}), nil, ""},
		"altered":       {"llama-b1-bin-ubuntu-x64.tar.gz", good, broken, "wrong checksum"},
		"no checksum":   {"llama-b1-bin-ubuntu-x64.tar.gz", good, []byte{}, "no published SHA-256"},
		"other system":  {"llama-b1-bin-macos-arm64.tar.gz", good, good, "llama-*-bin-ubuntu-x64"},
		"does not run":  {"llama-b1-bin-ubuntu-x64.tar.gz", broken, broken, "libgomp.so.1: not found"},
		"other content": {"llama-b1-bin-ubuntu-x64.zip", zipped(t, fstest.MapFS{"README": {}}), nil, "holds no llama-server"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.summed == nil {
				c.summed = c.archive
			}
			github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				asset := object{"name": c.asset, "browser_download_url": "http://" + r.Host + "/archive"}
				if len(c.summed) > 0 {
					asset["digest"] = fmt.Sprintf("sha256:%x", sha256.Sum256(c.summed))
				}
				if r.URL.Path == "/archive" {
					w.Write(c.archive)
				} else {
					fmt.Fprintf(w, `[{"assets": []}, {"assets": [%s]}]`, encode(asset))
				}
			}))
			defer github.Close()
			env := localtest.Env(t)
			env.LlamaServer, env.Offline = "", false
			r := release{index: github.URL, builds: buildsFor("linux", "amd64", true), dir: EngineDir(env)}
			engine, err := open(t, env).Install(t.Context(), Installer{run: r.install}, io.Discard)
			if c.want == "" {
				if err != nil || engine.Path != filepath.Join(r.dir, program) {
					t.Errorf("got %+v, %v", engine, err)
				}
			} else if wantError(t, err, c.want); filesLeft(r.dir) {
				t.Error("something was installed")
			}
		})
	}
}

func filesLeft(dir string) bool {
	_, err := os.Stat(dir)
	return err == nil
}
