// Package sdk tests Lore with the providers' official Go SDKs. It is a module of
// its own, so that nobody downloads them to build Lore. Run it with `make test-sdk`.
package sdk
