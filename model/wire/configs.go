package wire

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

func (x *exchange) handleDescribeConfigs(req *kmsg.DescribeConfigsRequest, resp *kmsg.DescribeConfigsResponse) {
	resp.Resources = make([]kmsg.DescribeConfigsResponseResource, len(req.Resources))
	for i, resource := range req.Resources {
		r := &kafka.DescribeConfigs{Type: kafka.ConfigResourceType(resource.ResourceType), ResourceName: resource.ResourceName}
		x.enqueueRequest(r, func() {
			out := &resp.Resources[i]
			out.ResourceType = resource.ResourceType
			out.ResourceName = resource.ResourceName
			out.ErrorCode = int16(r.Reply.Error)
			for _, entry := range r.Reply.Configs {
				if len(resource.ConfigNames) > 0 && !slices.Contains(resource.ConfigNames, entry.Name) {
					continue
				}
				out.Configs = append(out.Configs, kmsg.DescribeConfigsResponseResourceConfig{
					Name: entry.Name, Value: &entry.Value, Source: kmsg.ConfigSource(entry.Source), ReadOnly: r.Type == kafka.BrokerConfigResource,
				})
			}
		})
	}
}

func (x *exchange) handleIncrementalAlterConfigs(req *kmsg.IncrementalAlterConfigsRequest, resp *kmsg.IncrementalAlterConfigsResponse) {
	resp.Resources = make([]kmsg.IncrementalAlterConfigsResponseResource, len(req.Resources))
	for i, resource := range req.Resources {
		out := &resp.Resources[i]
		out.ResourceType = resource.ResourceType
		out.ResourceName = resource.ResourceName
		changes, reason := convertConfigChanges(resource)
		if reason != "" {
			out.ErrorCode = int16(kafka.InvalidRequest)
			out.ErrorMessage = &reason
			continue
		}
		for _, change := range changes {
			isModelled, _ := new(kafka.Topic).ApplyConfig(change.Name, change.Value)
			if !isModelled {
				sim.Emit(x.conn.node, event.TopicConfigIgnored{Topic: resource.ResourceName, Key: change.Name})
			}
		}
		r := &kafka.IncrementalAlterConfigs{Topic: resource.ResourceName, Changes: changes, ValidateOnly: req.ValidateOnly}
		x.enqueueRequest(r, func() { out.ErrorCode = int16(r.Reply.Error) })
	}
}

// convertConfigChanges returns the changes of resource, or the reason why they are an invalid request.
func convertConfigChanges(resource kmsg.IncrementalAlterConfigsRequestResource) (changes []kafka.ConfigChange, reason string) {
	if resource.ResourceType != kmsg.ConfigResourceTypeTopic {
		return nil, fmt.Sprintf("Resource type %v is not supported, expected TOPIC.", resource.ResourceType)
	}
	isNameSeen := map[string]bool{}
	for _, c := range resource.Configs {
		operation := kafka.ConfigOperation(c.Op)
		switch {
		case isNameSeen[c.Name]:
			return nil, fmt.Sprintf("Duplicate config key %.80q.", c.Name)
		case operation < kafka.SetConfig || operation > kafka.SubtractConfig:
			return nil, fmt.Sprintf("Unknown operation %d for config key %.80q.", c.Op, c.Name)
		case c.Value == nil && operation != kafka.DeleteConfig:
			return nil, fmt.Sprintf("Null value not supported for config key %.80q.", c.Name)
		}
		isNameSeen[c.Name] = true
		changes = append(changes, kafka.ConfigChange{Operation: operation, Name: c.Name, Value: fromNullableString(c.Value)})
	}
	return changes, ""
}
