package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/gitrepo"
	"github.com/lore/lore/internal/memory/engine"
)

func (a *app) remote() bool { return a.env.BaseURL != "" }

// localOnly refuses something that only the owner of a server's machine can do.
func (a *app) localOnly(what string) error {
	if a.remote() {
		return fmt.Errorf("%s, and LORE_BASE_URL names a server; unset it, or run this on the server's machine", what)
	}
	return nil
}

// onThisMachine keeps a command from seeming to act on the server at LORE_BASE_URL.
func (a *app) onThisMachine(cmd *cobra.Command) *cobra.Command {
	cmd.PreRun = func(*cobra.Command, []string) {
		if a.remote() {
			a.warnf("`%s` is about this machine's server, whatever LORE_BASE_URL names", cmd.CommandPath())
		}
	}
	return cmd
}

// dial returns a client of the server at LORE_BASE_URL. A key fixes the project and
// may fix the agent, so a flag that names another is an error: ignoring it could
// erase the wrong project.
func (a *app) dial(ctx context.Context) (*client.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: 5 * time.Second}).DialContext
	transport.ResponseHeaderTimeout = 2 * time.Minute
	name, gitRemote := a.remoteProject()
	c := client.New(a.env.BaseURL, client.WithHTTPClient(&http.Client{Transport: transport}),
		client.WithKey(a.env.APIKey), client.WithAgent(a.agent), client.WithProject(name), client.WithGitRemote(gitRemote))
	if a.env.APIKey == "" || a.project == "" && a.agent == "" {
		return c, nil
	}
	switch s, err := c.Status(ctx); {
	case err != nil:
		return nil, err
	case a.project != "" && s.Project != name:
		return nil, fmt.Errorf("LORE_API_KEY is for project %q, and --project names %q", s.Project, name)
	case a.agent != "" && s.AgentID != a.agent:
		return nil, fmt.Errorf("LORE_API_KEY is the key of %q, and --agent names %q", s.AgentID, a.agent)
	}
	return c, nil
}

// remoteProject returns how a server is told of the project. A folder goes by its
// name and its remote, since its path would mean one on the server's disk.
func (a *app) remoteProject() (name, gitRemote string) {
	name = cmp.Or(a.project, ".")
	dir, _ := filepath.Abs(name) // without a working directory it is no folder
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		if filepath.IsAbs(name) {
			name = filepath.Base(name)
		}
		return name, ""
	}
	checkout := gitrepo.Find(dir)
	if checkout.Remote != "" {
		return strings.TrimSuffix(path.Base(checkout.Remote), ".git"), checkout.Remote
	}
	return cmp.Or(strings.Trim(filepath.Base(checkout.Main), `/\`), engine.DefaultProject), ""
}

// explain words a failure to call the server by the variable that would fix it.
func (a *app) explain(err error) error {
	refusal, refused := errors.AsType[*client.Error](err)
	failed, unsent := errors.AsType[*url.Error](err)
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch base := a.env.BaseURL; {
	case !a.remote() && unsent && strings.HasPrefix(failed.URL, client.DefaultBaseURL):
		return failed.Err // the URL is only a stand-in
	case !a.remote():
		return err
	case distrusted:
		return fmt.Errorf("the certificate of %s is not accepted: %w; correct the host in LORE_BASE_URL, or name the authority's certificate in SSL_CERT_FILE", base, failed.Err)
	case unsent:
		return fmt.Errorf("cannot reach %s: %w; correct LORE_BASE_URL, or unset it to use this machine's memory", base, failed.Err)
	case errors.Is(err, client.ErrUnauthorized) && a.env.APIKey == "":
		return fmt.Errorf("%s needs a key: set LORE_API_KEY to one from `lore keys create`", base)
	case errors.Is(err, client.ErrUnauthorized):
		return fmt.Errorf("%s does not accept LORE_API_KEY: %w", base, err)
	case errors.Is(err, client.ErrNotLore), refused && (refusal.Code == "" || refusal.Code == "unknown_route"):
		return fmt.Errorf("%s does not answer as this version of Lore does: %w; check the scheme, port and path in LORE_BASE_URL", base, err)
	}
	return err
}
