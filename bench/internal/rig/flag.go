package rig

import (
	"flag"
	"fmt"
	"slices"
	"strings"
)

// ListFlag defines a flag that chooses from some words, by default all.
func ListFlag(chosen *[]string, name string, all ...string) {
	*chosen = all
	flag.Func(name, "a `list` of some of "+strings.Join(all, ","), func(value string) error {
		*chosen = strings.Split(value, ",")
		for _, word := range *chosen {
			if !slices.Contains(all, word) {
				return fmt.Errorf("%q is not one of %v", word, all)
			}
		}
		return nil
	})
}
