package main

import (
	"errors"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"

	"github.com/lore/lore/internal/cli"
)

// profileVariable names a socket. When it is set, this program is the lore binary,
// and sends a CPU profile of the time between a connection and its half-close.
const profileVariable = "BENCH_PROFILE_SOCKET"

func serveProfiled(socket string) {
	_ = os.Remove(socket) // that of a server which was killed
	listener, err := net.Listen("unix", socket)
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil || pprof.StartCPUProfile(conn) != nil {
				log.Fatal("cannot profile")
			}
			_, _ = io.Copy(io.Discard, conn)
			pprof.StopCPUProfile()
			conn.Close()
		}
	}()
	os.Exit(cli.Main(os.Args[1:]))
}

// profiled runs a measurement, and saves the server's profile if that was asked for.
func (s *subject) profiled(name string, measure func() error) error {
	if s.profiles == "" {
		return measure()
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: s.socket()})
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := errors.Join(measure(), conn.CloseWrite(), os.MkdirAll(s.profiles, 0o755)); err != nil {
		return err
	}
	profile, err := io.ReadAll(conn)
	name = strings.NewReplacer(",", "", " ", "-").Replace(strings.ToLower(name))
	return errors.Join(err, os.WriteFile(filepath.Join(s.profiles, name+".pprof"), profile, 0o644))
}
