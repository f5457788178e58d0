// Devservers runs PostgreSQL and Valkey in the background for a developer. It is
// what `make servers` and `make servers-stop` call.
//
//	devservers start SOCKET   starts them unless they run, and prints their URLs
//	devservers stop SOCKET    stops them and removes their data
//
// One process holds both servers and answers on SOCKET, so there is no file of
// process ids to go stale.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"

	"github.com/lore/lore/internal/servertest"
)

func main() {
	commands := map[string]func(socket string) error{"start": start, "stop": stop, "hold": hold}
	if len(os.Args) != 3 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: devservers start|stop SOCKET")
		os.Exit(2)
	}
	if err := commands[os.Args[1]](os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func start(socket string) error {
	if ask(socket, "urls") == nil {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "hold", socket)
	servertest.Detach(cmd)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if complaint, err := io.ReadAll(stderr); err != nil || len(complaint) > 0 {
		return errors.Join(fmt.Errorf("start the servers: %s", complaint), err)
	}
	return ask(socket, "urls")
}

func stop(socket string) error {
	err := ask(socket, "stop")
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		fmt.Println("The servers are not running.")
		return nil
	}
	return err
}

// ask sends the holder one word and prints its answer.
func ask(socket, word string) error {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	fmt.Fprintln(conn, word)
	_, err = io.Copy(os.Stdout, conn)
	return err
}

// hold runs the servers until it is asked to stop. It closes its standard error
// to say that they are up.
func hold(socket string) error {
	postgres, err := servertest.StartPostgres("")
	if err != nil {
		return err
	}
	defer postgres.Stop()
	valkey, err := servertest.StartValkey("")
	if err != nil {
		return err
	}
	defer valkey.Stop()

	_ = os.Remove(socket) // a killed holder leaves it behind
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	os.Stderr.Close()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		if word, _ := bufio.NewReader(conn).ReadString('\n'); word == "stop\n" {
			postgres.Stop()
			valkey.Stop()
			listener.Close()
			return conn.Close() // last, since the caller waits for it
		}
		fmt.Fprintf(conn, "export LORE_DATABASE_URL='%s'\nexport LORE_VALKEY_URL='%s'\n", postgres.URL, valkey.URL)
		conn.Close()
	}
}
