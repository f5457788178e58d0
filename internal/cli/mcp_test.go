package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// tools is the official MCP client, on one `lore mcp` with the flags in $MCP_FLAGS.
// Its arguments are tools and their input in turn, and it prints each result. The
// tool "lore" runs a command in between.
func tools() {
	ctx := context.Background()
	server := exec.Command("lore", strings.Fields("mcp "+os.Getenv("MCP_FLAGS"))...)
	server.Stderr = os.Stderr
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(ctx, &sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		log.Fatal(err)
	}
	for args := os.Args[1:]; len(args) > 0; args = args[2:] {
		if args[0] == "lore" {
			out, _ := exec.Command("lore", strings.Fields(args[1])...).CombinedOutput()
			os.Stdout.Write(out)
			continue
		}
		result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: args[0], Arguments: json.RawMessage(args[1])})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s error=%v %s\n", args[0], result.IsError, result.Content[0].(*sdk.TextContent).Text)
	}
	if err := session.Close(); err != nil {
		log.Fatal(err)
	}
}
