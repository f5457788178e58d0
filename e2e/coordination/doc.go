// Package coordination tests the promises of the coordination API from outside, over
// HTTP: on SQLite, and on Postgres with the requests spread over two nodes.
//
// The tests that need Postgres or Valkey skip until `make servers-install` has
// installed them. The flag -seeds runs the search for leaks for longer.
package coordination
