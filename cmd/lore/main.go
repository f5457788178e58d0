// Command lore gives AI agents one lasting memory.
package main

import (
	"os"

	"github.com/lore/lore/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
