//go:build synctests

package servicetest

const synctestsTag = true
