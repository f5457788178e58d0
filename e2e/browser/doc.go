// Package browser tests the dashboard in headless Chromium. It is a module of its own,
// so that nobody downloads the driver to build Lore. Run it with `make test-browser`.
package browser
