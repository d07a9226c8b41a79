package protocols

// ErrFenced exposes errFenced to the external test package.
var ErrFenced = errFenced
