// Curator scores the rules that Lore finds with no model against a model-labelled
// set of user messages, and prints the result as Markdown.
//
//	go run ./bench/curator [-part tune|held-out|blind] FOLDER
//
// The folder holds the real conversations that the labels refer to.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
)

// tables has the labels that hold each part.
var tables = map[string]string{"tune": labels, "held-out": labels, "blind": blindLabels}

func main() {
	log.SetFlags(0)
	part := flag.String("part", "tune", "the `part` to score: tune, held-out or blind")
	if flag.Parse(); flag.NArg() != 1 || tables[*part] == "" {
		fmt.Fprintln(os.Stderr, "usage: curator [-part tune|held-out|blind] FOLDER")
		os.Exit(2)
	}
	all, err := load(tables[*part], os.DirFS(flag.Arg(0)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(report(*part, slices.DeleteFunc(all, func(m message) bool { return m.part != *part })))
}
