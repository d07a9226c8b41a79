package audit

import (
	"context"

	"github.com/txnsim/txnsim/audit/internal/admin"
	"github.com/txnsim/txnsim/audit/internal/source"
)

// Cluster holds the release, the feature levels and the settings of a live cluster.
type Cluster struct{ snapshot *source.Cluster }

// DescribeCluster reads a Cluster with topic, or with every topic if that is empty, from bootstrapServers, a comma-separated
// list of HOST:PORT. commandConfig is empty, or names a properties file with a client's settings for TLS and SASL.
// It sends only ApiVersions, Metadata, DescribeConfigs and SASL requests, and its errors contain no credential.
func DescribeCluster(ctx context.Context, bootstrapServers, commandConfig, topic string) (*Cluster, error) {
	snapshot, err := admin.DescribeCluster(ctx, bootstrapServers, commandConfig, topic)
	if err != nil {
		return nil, err
	}
	return &Cluster{snapshot}, nil
}

// getSnapshot returns nil if c is nil.
func (c *Cluster) getSnapshot() *source.Cluster {
	if c == nil {
		return nil
	}
	return c.snapshot
}
