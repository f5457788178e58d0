// Package install tests the ways to install Lore. The install script is tried on small
// archives made here. With the build tag release, and after `make dist`, the real
// archives and `go install` are too.
package install
