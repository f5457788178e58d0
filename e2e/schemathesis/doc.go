// Package schemathesis holds a running server to its OpenAPI document, with
// requests that Schemathesis generates from it. It has only tests.
package schemathesis
