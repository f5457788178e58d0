package coordination

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/cli"
	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/server"
)

// asLore, in the environment, makes the test binary the lore binary.
const asLore = "COORDINATION_TEST_AS_LORE"

func TestMain(m *testing.M) {
	if os.Getenv(asLore) != "" {
		go func() { // it ends with the test that started it, however that ends
			io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}()
		os.Exit(cli.Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// A cluster is `lore start` processes behind a balancer.
type cluster struct {
	*balancer
	t     *testing.T
	nodes []*process
	coder *client.Client
}

type process struct {
	env map[string]string
	cmd *exec.Cmd
	log bytes.Buffer
}

// startCluster starts its nodes at the same moment, each with a home of its own.
func startCluster(t *testing.T, size int, databaseURL, valkeyURL string) *cluster {
	c := &cluster{balancer: newBalancer(t, size), t: t}
	for i := range size {
		home := t.TempDir()
		p := &process{env: map[string]string{
			asLore: "1", "HOME": home, "LORE_DB_PATH": filepath.Join(home, "lore.db"), "LORE_DATABASE_URL": databaseURL, "LORE_VALKEY_URL": valkeyURL, "LORE_OFFLINE": "1",
		}}
		c.nodes = append(c.nodes, p)
		t.Cleanup(func() {
			if c.kill(i); t.Failed() {
				t.Logf("node %d logged:\n%.4000s", i, &p.log)
			}
		})
	}
	together(t, size, func(i int) (any, error) { return nil, c.start(i) })
	running := server.Running(must(config.FromEnv(func(name string) string { return c.nodes[0].env[name] }))(t))
	if len(running) == 0 {
		t.Fatal("the node has not registered")
	}
	first := running[0]
	owner := client.New(first.URL, client.WithKey(first.Key), client.WithProject("shop"))
	c.coder = c.client(must(owner.CreateKey(t.Context(), client.NewKey{AgentID: "coder", Trusted: true}))(t).Key)
	return c
}

func (c *cluster) start(node int) error {
	p := c.nodes[node]
	self, _ := os.Executable()
	cmd := exec.Command(self, "start", "--port", "0", "--json")
	for name, value := range p.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stderr = &p.log
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd = cmd
	var announced struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&announced); err != nil {
		return err
	}
	c.point(node, announced.URL)
	return nil
}

// kill is kill -9. The node leaves the balancer, since another test may be given its port.
func (c *cluster) kill(node int) {
	if p := c.nodes[node]; p.cmd != nil {
		c.point(node, "")
		p.cmd.Process.Kill()
		p.cmd.Wait()
		p.cmd = nil
	}
}
