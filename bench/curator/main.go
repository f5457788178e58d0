// Curator scores the rules that Lore finds with no model against a model-labelled
// set of user messages, and prints the result as Markdown.
//
//	go run ./bench/curator [-part tune|held-out] FOLDER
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

func main() {
	log.SetFlags(0)
	part := flag.String("part", "tune", "the `part` to score: tune or held-out")
	if flag.Parse(); flag.NArg() != 1 || *part != "tune" && *part != "held-out" {
		fmt.Fprintln(os.Stderr, "usage: curator [-part tune|held-out] FOLDER")
		os.Exit(2)
	}
	all, err := load(labels, os.DirFS(flag.Arg(0)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(report(*part, slices.DeleteFunc(all, func(m message) bool { return m.part != *part })))
}
