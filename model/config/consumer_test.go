package config

import (
	"errors"
	"testing"
	"time"
)

func TestAssignorsAcceptShortAndClassNames(t *testing.T) {
	for list, expected := range map[string]string{
		"Cooperative-Sticky": "cooperative-sticky",
		"org.apache.kafka.clients.consumer.CooperativeStickyAssignor, cooperative-sticky": "cooperative-sticky",
		"RoundRobinAssignor ,org.apache.kafka.clients.consumer.RangeAssignor":             "roundrobin,range",
		"cooperative-sticky,range": "cooperative-sticky,range",
	} {
		c, err := Parse(Settings{"consumer.partition.assignment.strategy": list})
		if err != nil || c.Consumer.Assignors != expected || c.Consumer.IsCooperative() != (expected == "cooperative-sticky") {
			t.Errorf("partition.assignment.strategy=%q: Parse = %+v, %v; expected Assignors %q", list, c, err, expected)
		}
	}
}

func TestInvalidGroupSettingsAreRejected(t *testing.T) {
	const protocol = "consumer.group.protocol"
	for _, c := range []struct {
		key, value string
		with       Settings
	}{
		{"consumer.partition.assignment.strategy", "range,fair", nil},
		{"consumer.partition.assignment.strategy", "", nil},
		{"consumer.group.instance.id", "a b", nil},
		{"consumer.group.remote.assignor", "range", nil},
		{"broker.group.consumer.heartbeat.interval.ms", "45000", nil},
		{protocol, "consumer", Settings{"kafka.version": "3.9"}},
		{protocol, "consumer", Settings{"kafka.fix.group-coordinator-runtime": "false"}},
		{"consumer.partition.assignment.strategy", "range", Settings{protocol: "consumer"}},
		{"consumer.session.timeout.ms", "10000", Settings{protocol: "CONSUMER"}},
		{"consumer.heartbeat.interval.ms", "1000", Settings{protocol: "consumer"}},
	} {
		_, err := Parse(c.with.With(Settings{c.key: c.value}))
		if configErr, ok := errors.AsType[*Error](err); !ok || configErr.Key != c.key {
			t.Errorf("%s=%s with %v: error = %v, expected an *Error for that key", c.key, c.value, c.with, err)
		}
	}
}

func TestQualifyInstanceIDChangesOnlySharedID(t *testing.T) {
	c, err := Parse(Settings{"consumer.group.instance.id": "box", "consumer.group.protocol": "consumer", "broker.group.consumer.session.timeout.ms": "9000"})
	if err != nil {
		t.Fatal(err)
	}
	for expected, clientSettings := range map[string]Settings{"box-worker-1": nil, "explicit": {"group.instance.id": "explicit"}, "box": {"Group.Instance.ID": "box"}} {
		s, err := c.ResolveConsumer(clientSettings.With(Settings{"group.id": "g"}))
		if err != nil {
			t.Fatal(err)
		}
		s.QualifyInstanceID("worker-1")
		if s.InstanceID != expected || s.SessionTimeout != 9*time.Second {
			t.Errorf("settings %v: InstanceID = %q and SessionTimeout = %v, expected %q and 9s", clientSettings, s.InstanceID, s.SessionTimeout, expected)
		}
	}
}
