// Package services holds the tests of the example services in its subdirectories, none of which
// imports txnsim. Each example has a correct implementation, and two common bugs in incorrect.go.
// docs/services.md lists them, with the command that runs the tests.
package services
