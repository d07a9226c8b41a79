package admin

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/model/config"
)

const metadataVersion = "metadata.version"

// featureLevels lists the model's features that need a level of one of Kafka's feature flags (KIP-584, KIP-1022).
var featureLevels = []struct {
	feature  config.Feature
	name     string
	minLevel int16
}{
	{config.TransactionV2, "transaction.version", 2},
	{config.EligibleLeaderReplicas, "eligible.leader.replicas.version", 1},
	{config.ConsumerGroupProtocol, "group.version", 1},
	{config.BrokerEpochInAlterPartition, metadataVersion, 10}, // 3.5-IV1
	{config.KeepLeaderEpochOnShrink, metadataVersion, 12},     // 3.6-IV0
}

// readRelease sets cluster's release to that of its oldest broker, and disables the features whose level is too low.
func readRelease(brokers []kadm.BrokerApiVersions, cluster *source.Cluster) error {
	var lines []string
	for _, broker := range brokers {
		if broker.Err != nil {
			return fmt.Errorf("the ApiVersions request for broker %d failed: %w", broker.NodeID, broker.Err)
		}
		lines = append(lines, inferReleaseLine(broker.Raw()))
	}
	if len(lines) == 0 {
		return errors.New("the cluster reports no brokers")
	}
	line := slices.Min(lines)
	cluster.Settings["kafka.version"] = line
	if line != slices.Max(lines) {
		cluster.Assumptions = append(cluster.Assumptions, fmt.Sprintf("the brokers run Kafka %s to %s: simulated as the oldest.", line, slices.Max(lines)))
	}
	version, err := config.ParseVersion(line)
	if err != nil {
		return nil //nolint:nilerr // The audit rejects the release, unless --set replaces it.
	}
	// The first release of a line has every defect that a later patch fixes.
	version.Patch = 0
	cluster.Settings["kafka.version"] = version.String()
	cluster.Assumptions = append(cluster.Assumptions, fmt.Sprintf("brokers do not report their patch level: assumed %v (--set kafka.version=RELEASE).", version))
	finalized := map[string]int16{}
	for _, feature := range brokers[0].Raw().FinalizedFeatures {
		finalized[feature.Name] = feature.MaxVersionLevel
	}
	for _, f := range featureLevels {
		if f.feature.IsInRelease(version) && finalized[f.name] < f.minLevel {
			cluster.Settings[f.feature.Key()] = "false"
		}
	}
	return nil
}

var releaseLinePattern = regexp.MustCompile(`\d+\.\d+`)

// inferReleaseLine returns the release line of the broker that sent response, such as "3.9". The highest metadata.version
// that it supports identifies the line. A broker with ZooKeeper has none, and is identified by its API versions.
func inferReleaseLine(response *kmsg.ApiVersionsResponse) string {
	for _, feature := range response.SupportedFeatures {
		if feature.Name != metadataVersion {
			continue
		}
		for _, release := range config.Releases() {
			if release.MetadataVersionLevel() >= feature.MaxVersion {
				return release.ReleaseLine()
			}
		}
		newest := config.NewestRelease()
		newest.Minor++
		return newest.ReleaseLine()
	}
	return releaseLinePattern.FindString(kversion.FromApiVersionsResponse(response).VersionGuess())
}
