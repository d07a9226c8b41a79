// Package admin reads the release and the settings of a live cluster, with read-only requests.
package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/suggest"
)

// timeout limits the total duration of DescribeCluster.
const timeout = 30 * time.Second

// DescribeCluster implements audit.DescribeCluster.
func DescribeCluster(ctx context.Context, bootstrapServers, commandConfig, topic string) (*source.Cluster, error) {
	servers := strings.Split(strings.ReplaceAll(bootstrapServers, " ", ""), ",")
	for i, server := range servers {
		if strings.Contains(server, "@") {
			return nil, errors.New("--bootstrap-server has credentials in it: expected HOST:PORT, with the credentials in --command-config")
		}
		if _, address, hasScheme := strings.Cut(server, "://"); hasScheme {
			servers[i] = address
		}
		if !strings.Contains(servers[i], ":") {
			return nil, fmt.Errorf("--bootstrap-server has the address %q, expected HOST:PORT", server)
		}
	}
	security, err := readSecurityConfig(commandConfig)
	if err != nil {
		return nil, err
	}
	options, err := security.buildOptions()
	if err != nil {
		return nil, security.redactError(fmt.Errorf("%s: %w", commandConfig, err))
	}
	options = append(options, kgo.SeedBrokers(servers...), kgo.ClientID("txnsim-audit"), kgo.DisableClientMetrics(), kgo.RequestRetries(2))
	client, err := kadm.NewOptClient(options...)
	if err != nil {
		return nil, fmt.Errorf("--bootstrap-server %s: %w", bootstrapServers, err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cluster := &source.Cluster{Address: servers[0], Settings: map[string]string{}, Brokers: map[int32]map[string]string{}}
	if err := readCluster(ctx, client, topic, cluster); err != nil {
		return nil, fmt.Errorf("%s: %w", cluster.Address, security.redactError(err))
	}
	return cluster, nil
}

// readCluster stores the topics, the broker settings, the broker count and the release in cluster.
func readCluster(ctx context.Context, client *kadm.Client, topic string, cluster *source.Cluster) error {
	// A request for every topic cannot create one, whatever the broker's version and settings.
	metadata, err := client.Metadata(ctx)
	if err != nil {
		return fmt.Errorf("the Metadata request failed: %w", err)
	}
	if err := readTopics(ctx, client, metadata.Topics, topic, cluster); err != nil {
		return err
	}
	brokerIDs := metadata.Brokers.NodeIDs()
	configs, err := client.DescribeBrokerConfigs(ctx, brokerIDs...)
	if err != nil {
		return fmt.Errorf("the DescribeConfigs request for the brokers failed: %w", err)
	}
	for _, resource := range configs {
		id, _ := strconv.ParseInt(resource.Name, 10, 32) // it is one of brokerIDs
		cluster.Brokers[int32(id)], err = collectConfigs(resource)
		if err != nil {
			return err
		}
	}
	// Metadata omits a broker that is down, but the replica lists still include its id.
	for _, detail := range metadata.Topics {
		for _, partition := range detail.Partitions {
			brokerIDs = append(brokerIDs, partition.Replicas...)
		}
	}
	slices.Sort(brokerIDs)
	cluster.Settings["cluster.brokers"] = strconv.Itoa(len(slices.Compact(brokerIDs)))
	versions, err := client.ApiVersions(ctx)
	if err != nil {
		return fmt.Errorf("the ApiVersions request failed: %w", err)
	}
	return readRelease(versions.Sorted(), cluster)
}

// readTopics adds topic, or every topic if that is empty, and Kafka's internal topics to cluster.
func readTopics(ctx context.Context, client *kadm.Client, details kadm.TopicDetails, topic string, cluster *source.Cluster) error {
	if topic != "" && !details.Has(topic) {
		return fmt.Errorf("the cluster has no topic %q that this user may describe; the nearest is %q", topic, suggest.FindNearest(topic, details.Names()))
	}
	maps.DeleteFunc(details, func(name string, detail kadm.TopicDetail) bool {
		return topic != "" && name != topic && !detail.IsInternal
	})
	if len(details) == 0 {
		return nil
	}
	configs, err := client.DescribeTopicConfigs(ctx, details.Names()...)
	if err != nil {
		return fmt.Errorf("the DescribeConfigs request for the topics failed: %w", err)
	}
	for _, detail := range details.Sorted() {
		resource, err := configs.On(detail.Topic, nil)
		if err != nil || len(detail.Partitions) == 0 {
			return fmt.Errorf("the cluster reports no partitions or no settings for the topic %q", detail.Topic)
		}
		described := source.ClusterTopic{Name: detail.Topic}
		described.Configs, err = collectConfigs(resource)
		if err != nil {
			return err
		}
		leastReplicated := slices.MinFunc(detail.Partitions.Sorted(), func(a, b kadm.PartitionDetail) int { return len(a.Replicas) - len(b.Replicas) })
		described.ReplicaCount = len(leastReplicated.Replicas)
		cluster.Topics = append(cluster.Topics, described)
	}
	return nil
}

// collectConfigs returns the settings of resource that have a value and are not sensitive.
func collectConfigs(resource kadm.ResourceConfig) (map[string]string, error) {
	if resource.Err != nil {
		return nil, fmt.Errorf("the DescribeConfigs request for %q failed: %w", resource.Name, resource.Err)
	}
	values := map[string]string{}
	for _, c := range resource.Configs {
		if c.Value != nil && !c.Sensitive {
			values[c.Key] = *c.Value
		}
	}
	return values, nil
}
