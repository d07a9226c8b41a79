// Package solutions has one solution to each of the course's exercises.
package solutions
