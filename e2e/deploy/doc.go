// Package deploy tests the binary as a shared server is run: by the commands and
// settings of the Dockerfile and the compose file, with TLS, and told to stop.
package deploy
