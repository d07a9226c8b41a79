package controller

import (
	"maps"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/model/kafka"
)

// listConfigDefaults has the default of each topic configuration key whose type is LIST.
var listConfigDefaults = map[string]string{
	"cleanup.policy":                          "delete",
	"leader.replication.throttled.replicas":   "",
	"follower.replication.throttled.replicas": "",
}

// alterTopicConfigs models ConfigurationControlManager.incrementalAlterConfigResource. It applies
// all of r.Changes or none. All images share one kafka.Topic, so the change takes effect on brokers immediately.
func (c *Controller) alterTopicConfigs(r *kafka.IncrementalAlterConfigs) kafka.Error {
	current := c.image.Topic(r.Topic)
	if current == nil {
		return kafka.UnknownTopicOrPartition
	}
	overrides := map[string]string{}
	maps.Copy(overrides, current.Configs)
	altered := *current.Topic
	for _, change := range r.Changes {
		err := applyConfigChange(overrides, change)
		if err != kafka.None {
			return err
		}
		value, isSet := overrides[change.Name]
		if !isSet {
			c.resetTopicConfig(&altered, change.Name)
			continue
		}
		_, isValid := altered.ApplyConfig(change.Name, value)
		if !isValid {
			return kafka.InvalidConfig
		}
	}
	if altered.Cleanup.Validate() != nil {
		return kafka.InvalidConfig
	}
	if current.IsInternal() {
		altered.Cleanup = kafka.Cleanup{}
	}
	if r.ValidateOnly {
		return kafka.None
	}
	if altered.MinInsyncReplicas != current.MinInsyncReplicas {
		c.clearEligibleLeaderReplicas(current.Partitions)
	}
	*current.Topic = altered
	c.ensureMutableImage().Topics[current.ID].Configs = overrides
	return kafka.None
}

func applyConfigChange(overrides map[string]string, change kafka.ConfigChange) kafka.Error {
	switch change.Operation {
	case kafka.SetConfig:
		overrides[change.Name] = change.Value
		return kafka.None
	case kafka.DeleteConfig:
		delete(overrides, change.Name)
		return kafka.None
	}
	list, isList := listConfigDefaults[change.Name]
	if !isList {
		return kafka.InvalidConfig
	}
	if override, isSet := overrides[change.Name]; isSet {
		list = override
	}
	items := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	for item := range strings.SplitSeq(change.Value, ",") {
		index := slices.Index(items, item)
		if change.Operation == kafka.AppendConfig && index < 0 {
			items = append(items, item)
		}
		if change.Operation == kafka.SubtractConfig && index >= 0 {
			items = slices.Delete(items, index, index+1)
		}
	}
	overrides[change.Name] = strings.Join(items, ",")
	return kafka.None
}

// resetTopicConfig resets the configuration key name of t to its default.
func (c *Controller) resetTopicConfig(t *kafka.Topic, name string) {
	switch name {
	case kafka.MinInsyncReplicasConfig:
		t.MinInsyncReplicas = c.cfg.Topic.MinInsyncReplicas
	case kafka.UncleanLeaderElectionConfig:
		t.UncleanLeaderElection = c.cfg.Topic.UncleanLeaderElection
	case kafka.RetentionConfig:
		t.Retention = &c.cfg.Topic.Retention
	}
	for _, k := range kafka.CleanupKeys {
		if k.Name == name {
			t.ApplyConfig(name, c.cfg.LookUpCleanupValue(k))
		}
	}
}

// clearEligibleLeaderReplicas models ClearElrRecord: the ELR is valid for one min.insync.replicas only.
func (c *Controller) clearEligibleLeaderReplicas(partitions []*kafka.PartitionState) {
	for _, p := range partitions {
		if p == nil || len(p.ELR) == 0 {
			continue
		}
		next := *p
		next.ELR = nil
		next.PartitionEpoch++
		c.storePartition(&next)
	}
}
