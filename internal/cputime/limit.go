//go:build unix

package cputime

import (
	"context"
	"time"
)

// WithLimit returns a context that is cancelled soon after this process has used limit more CPU time.
func WithLimit(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	const pollInterval = 100 * time.Millisecond
	ctx, cancel := context.WithCancel(parent)
	deadline := ReadTotal() + limit
	go func() {
		defer cancel()
		for ReadTotal() <= deadline {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pollInterval):
			}
		}
	}()
	return ctx, cancel
}
