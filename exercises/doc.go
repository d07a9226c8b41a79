// Package exercises holds the course's defective protocols, one per file. Fix one,
// and run its test:
//
//	go test -tags exercise ./exercises -run Publish
//
// The lessons are in docs/lessons.
package exercises
