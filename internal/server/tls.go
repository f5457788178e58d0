package server

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"

	"github.com/lore/lore/internal/memory/engine"
)

// A certificate follows its two files, so that renewing it needs no restart.
type certificate struct {
	files [2]string // the chain and the key

	mu     sync.Mutex
	read   [2][]byte
	loaded *tls.Certificate
}

// current returns what the files hold, or with an error, what they last held.
func (c *certificate) current() (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	chain, chainErr := readPEM(c.files[0])
	key, keyErr := readPEM(c.files[1])
	if err := errors.Join(chainErr, keyErr); err != nil {
		return c.loaded, fmt.Errorf("read the TLS certificate: %w", err)
	}
	if c.loaded == nil || !bytes.Equal(chain, c.read[0]) || !bytes.Equal(key, c.read[1]) {
		pair, err := tls.X509KeyPair(chain, key)
		if err != nil {
			return c.loaded, fmt.Errorf("load %s and %s: %w", c.files[0], c.files[1], err)
		}
		c.read, c.loaded = [2][]byte{chain, key}, &pair
	}
	return c.loaded, nil
}

func readPEM(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

func (c *certificate) config(health *engine.Health) *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		loaded, err := c.current()
		health.Report("TLS", err)
		return loaded, nil
	}}
}

// Transport reaches the server from its own machine, whatever proxy the environment
// names. Its certificate is for another name, so it is known by its file instead.
func (i Info) Transport() http.RoundTripper {
	return &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			chain, err := readPEM(i.CertFile)
			for block, rest := pem.Decode(chain); block != nil; block, rest = pem.Decode(rest) {
				if bytes.Equal(block.Bytes, state.PeerCertificates[0].Raw) {
					return nil
				}
			}
			return errors.Join(err, fmt.Errorf("its certificate is not the one in %s", i.CertFile))
		},
	}}
}
