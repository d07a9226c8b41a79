package servicetest

import (
	"context"
	"strings"
	"testing"
)

func TestInvalidSystemsAreRejected(t *testing.T) {
	run := func(context.Context, Instance) error { return nil }
	inputs := []string{"in"}
	for expected, system := range map[string]System{
		"System.Client must be one of":             {Services: []Service{{Run: run, Inputs: inputs}}},
		"at least one Service":                     {Client: Sarama},
		"Service.Run must not be nil":              {Client: Sarama, Services: []Service{{Inputs: inputs}}},
		"Inputs is empty and ServesRequests=false": {Client: Sarama, Services: []Service{{Run: run}}},
		"Source must not be nil":                   {Client: Sarama, Services: []Service{{Run: run, Inputs: inputs, Outputs: []string{"out"}}}},
		"requires System.Invariant":                {Client: Sarama, Services: []Service{{Run: run, Inputs: inputs, Aggregates: true}}},
		"non-empty and unique":                     {Client: Sarama, Services: []Service{{Run: run, Inputs: inputs}, {Run: run, Inputs: inputs}}},
	} {
		if err := system.validateFields(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got the error %v, expected one with %q", err, expected)
		}
	}
}
