package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/launch"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/server"
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run [" + strings.Join(launch.Agents(), "|") + "] [ARGS]",
		Short: "Start an agent through the gateway",
		Long: `Starts or joins the gateway, and runs an agent through it. The agent's settings
are not changed, and the arguments are the agent's own.

With no agent named, it takes the one that is installed, or asks. With none
installed, it prints base URLs for other clients and serves until interrupted.`,
		Example:            "  lore run claude --continue\n  lore run codex exec \"fix the tests\"\n  lore run -- python my_agent.py",
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			args, err := a.ownFlags(args)
			if err != nil {
				return err
			}
			if len(args) > 0 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			name, args, err := a.chooseAgent(args)
			if err != nil {
				return err
			}
			return a.run(cmd.Context(), name, args)
		},
	}
}

// ownFlags takes Lore's flags from the start of the arguments. The rest are the agent's.
func (a *app) ownFlags(args []string) ([]string, error) {
	for len(args) > 0 {
		switch flag, value, joined := strings.Cut(args[0], "="); {
		case flag != "--project":
			return args, nil
		case joined:
			a.project, args = value, args[1:]
		case len(args) == 1:
			return nil, usagef("--project needs a folder or a name")
		default:
			a.project, args = args[1], args[2:]
		}
	}
	return args, nil
}

// chooseAgent returns what to run, which is "" if there is no agent.
func (a *app) chooseAgent(args []string) (name string, rest []string, err error) {
	if len(args) > 0 && args[0] == "--" {
		if len(args) == 1 {
			return "", nil, usagef("give a command after --")
		}
		return args[1], args[2:], nil
	}
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return args[0], args[1:], nil
	}
	found := launch.Detect()
	switch {
	case len(found) == 0 && len(args) > 0:
		return "", nil, fmt.Errorf("found none of %s to pass %s to", strings.Join(launch.Agents(), ", "), args[0])
	case len(found) == 0:
		return "", nil, nil
	case len(found) == 1:
		return found[0], args, nil
	}
	question := "Which agent?"
	for i, name := range found {
		question += fmt.Sprintf("  %d) %s", i+1, name)
	}
	answer, err := a.ask(question + "\n>")
	if n, _ := strconv.Atoi(answer); n >= 1 && n <= len(found) {
		answer = found[n-1]
	}
	if err != nil || !slices.Contains(found, answer) {
		return "", nil, usagef("several agents are installed (%s): name one, as in `lore run %s`", strings.Join(found, ", "), found[0])
	}
	return answer, args, nil
}

// A session is one `lore run`: its hold on the gateway, and the keys that it made.
type session struct {
	*app
	actor   engine.Actor
	gateway server.Info
	keys    []memory.Key
}

func (a *app) run(ctx context.Context, name string, args []string) error {
	owner, err := a.open(ctx)
	if err != nil {
		return err
	}
	if note := foreignNote(a.engine); note != "" {
		a.warnf("%s", note)
	}
	a.warnOfSettings(owner.Dir)
	s := &session{app: a, actor: owner.As(launch.AgentName(name))}
	held, release := context.WithCancel(ctx)
	defer release()
	if err := s.hold(held); err != nil {
		return err
	}
	settings, _ := a.engine.Settings.For(owner.Dir)
	if name == "" {
		s.actor.Agent = "client"
		return s.serveOthers(ctx, settings)
	}

	cmd, err := launch.Prepare(ctx, launch.Spec{
		Name: name, Args: args, Route: s.route, Gateway: s.gateway.URL,
		Anthropic: settings.Upstreams.Anthropic, OpenAI: settings.Upstreams.OpenAI,
		KeepCompaction: settings.Mode != config.Full || !settings.Distillation.Enabled,
	})
	if err != nil {
		s.revoke(ctx)
		return err
	}
	defer cmd.Close()
	for _, warning := range cmd.Warnings {
		a.warnf("%s", warning)
	}
	before, _ := s.gateway.Status(ctx)
	status, err := cmd.Run(a.stdin, a.stdout, a.stderr)
	after, _ := s.current().Flush(ctx)
	if used := s.revoke(ctx); err == nil && !used {
		a.warnf("%s ended without one request reaching Lore, so nothing of it was remembered", s.actor.Agent)
	}
	for _, problem := range after.Problems {
		if !slices.Contains(before.Problems, problem) && !strings.Contains(problem, config.ProjectFile) {
			a.warnf("%s", problem)
		}
	}
	if err != nil {
		return err
	}
	return exitStatus(status)
}

// hold starts or joins a gateway and keeps it running until ctx ends. Should it
// crash, it is started again on the same port, where the agent's retries find it.
func (s *session) hold(ctx context.Context) (err error) {
	s.gateway, _, err = server.Ensure(ctx, s.env, func(i server.Info) bool { return i.CertFile == "" }, "start", "--"+shared)
	if err != nil {
		return err
	}
	crashed, err := s.gateway.Attach(ctx)
	if err != nil {
		return err
	}
	env := s.env
	env.ListenPort = s.gateway.Port
	go func() {
		for crashed() {
			info, _, err := server.Ensure(ctx, env, func(i server.Info) bool { return i.Port == env.ListenPort }, "start", "--"+shared)
			if err == nil {
				crashed, err = info.Attach(ctx)
			}
			if err != nil {
				return
			}
			time.Sleep(100 * time.Millisecond) // in case it crashes at once, again and again
		}
	}()
	return nil
}

// current returns the gateway as it is now: after a crash it has another key.
func (s *session) current() server.Info {
	for _, info := range server.Running(s.env) {
		if info.Port == s.gateway.Port {
			return info
		}
	}
	return s.gateway
}

// route implements launch.Router.
func (s *session) route(ctx context.Context, upstream string) (string, error) {
	key, secret, err := s.engine.MintKey(ctx, s.actor, upstream)
	if err != nil {
		return "", fmt.Errorf("make a key for the agent: %w", err)
	}
	s.keys = append(s.keys, key)
	return s.gateway.URL + "/p/" + secret, nil
}

// revoke ends the session's keys, and reports whether any was used or may have been.
func (s *session) revoke(ctx context.Context) (used bool) {
	for _, minted := range s.keys {
		key, err := s.engine.Revoke(ctx, s.actor.As(engine.Owner), minted.ID)
		if used = used || key.Used || err != nil; err != nil {
			s.warnf("the agent's key was not revoked: %v", err)
		}
	}
	return used
}

// serveOthers prints base URLs for the project, which are good until Lore is interrupted.
func (s *session) serveOthers(ctx context.Context, settings *config.Settings) error {
	defer s.revoke(ctx)
	interrupted, stop := untilSignal(ctx)
	defer stop()
	anthropic, err := s.route(ctx, settings.Upstreams.Anthropic)
	openAI, err2 := s.route(ctx, settings.Upstreams.OpenAI)
	if err := errors.Join(err, err2); err != nil {
		return err
	}
	err = s.print(nil, func(w io.Writer) {
		fmt.Fprintf(w, "Found none of %s. Lore is listening at %s; to give a client the memory of %s, set:\n",
			strings.Join(launch.Agents(), ", "), s.gateway.URL, cell(s.actor.Project.Name))
		printBaseURLs(w, anthropic, openAI)
		fmt.Fprintln(w, "Press Ctrl-C to stop.")
	})
	<-interrupted.Done()
	return err
}
