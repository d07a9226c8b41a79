// Package realclient runs programs with real Kafka clients against the simulated cluster.
// It feeds their input, supervises their instances, and writes the history from the requests
// and responses on the wire. A front end supplies the transport and starts the programs.
package realclient

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/engine"
	"github.com/txnsim/txnsim/model/kafka"
)

// Record is a Kafka record. A nil Key or Value is null.
type Record struct {
	Topic     string
	Partition int32
	// Offset is set only in the final state.
	Offset     int64
	Timestamp  time.Time
	Key, Value []byte
	Headers    []Header
}

// Header is a header of a Record. A nil Value is null.
type Header struct {
	Key   string
	Value []byte
}

// Spec describes the programs under test and their workload. Inputs are numbered from 1.
type Spec struct {
	Services []Service
	// Record builds input n. Its Key, Value and Headers are used, and its Topic if that is set.
	// By default the value is n in decimal, and the fed topics are used round-robin.
	Record func(n int) Record
	// Source returns the n of the input that an output derives from, or 0 to ignore the output.
	Source func(output Record) (n int)
	// AtomicSets become checker.History.AtomicSets.
	AtomicSets [][]string
}

// Service is one program, which runs as several instances.
type Service struct {
	// Name is the prefix of the names of the instances.
	Name string
	// InstanceCount defaults to workload.consumers.
	InstanceCount int
	// Inputs are the topics that the service must process. Those that no service has in Outputs are fed.
	Inputs, Outputs []string
	// ServesRequests is set if the service gets inputs from Session.Requests.
	ServesRequests bool
	// Aggregates is set if the service's outputs do not correspond to single inputs.
	Aggregates bool
	// Skips, if set, reports the inputs that must have no effect.
	Skips func(n int) bool
}

// OutputWritten is the coverage point that a single service must reach, or the verdict is undecided.
const OutputWritten txnsim.Case = "output-written"

// getEvidenceCase returns the case that is reached when the named service has an effect.
func (s Spec) getEvidenceCase(serviceName string) txnsim.Case {
	if len(s.Services) == 1 {
		return OutputWritten
	}
	return txnsim.Case(serviceName+"-") + OutputWritten
}

// NewScenario returns a scenario on a safe cluster, with settings applied over it. It expects
// exactly-once and live, and its Reach lists an effect of each service.
func (s Spec) NewScenario(protocolName string, driver engine.Driver, settings txnsim.Settings) txnsim.Scenario {
	safe := txnsim.Builtin("consume-transform-produce").With(txnsim.Settings{
		"workload.records": "60", "workload.producers": "1", "faults": "default," + string(kafka.ErrorCodeFault),
		// A real client causes all of these partitions to be created at once. One per broker gives the same coverage as 50.
		"broker.offsets.topic.num.partitions": "3", "broker.transaction.state.log.num.partitions": "3",
	})
	scenario := txnsim.Scenario{
		Name: DefaultServiceName, Settings: safe.With(settings).Settings, Accept: slices.Clone(safe.Accept),
		Expect:   []txnsim.Guarantee{txnsim.ExactlyOnce, txnsim.Live},
		Protocol: app.Protocol{Name: protocolName, Params: []app.Param{inputParam}},
		Driver:   driver,
	}
	for _, service := range s.Services {
		scenario.Reach = append(scenario.Reach, s.getEvidenceCase(service.Name))
	}
	return scenario
}

// DefaultServiceName is the name of the scenario, and of a service that is tested alone.
const DefaultServiceName = "service"

// Validate returns an error if s cannot be run, or if a run could not check it.
func (s Spec) Validate() error {
	if len(s.Services) == 0 {
		return errors.New("expected at least one Service, got 0")
	}
	requestServerCount := 0
	for i, service := range s.Services {
		hasSameName := func(other Service) bool { return other.Name == service.Name }
		switch {
		case service.Name == "" || slices.ContainsFunc(s.Services[:i], hasSameName):
			return fmt.Errorf("Service.Name must be non-empty and unique, got %q", service.Name)
		case len(service.Inputs) == 0 && !service.ServesRequests:
			return fmt.Errorf("service %q has no workload: Inputs is empty and ServesRequests=false", service.Name)
		case len(service.Outputs) > 0 && !service.Aggregates && s.Source == nil:
			return fmt.Errorf("service %q has Outputs=%q, so Source must not be nil: it maps each output to its input", service.Name, service.Outputs)
		}
		for _, topic := range service.Inputs {
			if slices.Contains(service.Outputs, topic) {
				return fmt.Errorf("topic %q cannot be both an input and an output of %s", topic, service.Name)
			}
		}
		if service.ServesRequests {
			requestServerCount++
		}
	}
	switch {
	case requestServerCount > 1:
		return fmt.Errorf("at most one Service can set ServesRequests, got %d", requestServerCount)
	case requestServerCount == 0 && len(s.listFedTopics()) == 0:
		return errors.New("every topic in Inputs is also in some Outputs, so the workload has no topic to produce to")
	}
	return nil
}

// listTopics returns every topic once, inputs first.
func (s Spec) listTopics() (topics []string) {
	for _, service := range s.Services {
		for _, topic := range slices.Concat(service.Inputs, service.Outputs) {
			if !slices.Contains(topics, topic) {
				topics = append(topics, topic)
			}
		}
	}
	return topics
}

func (s Spec) listFedTopics() []string {
	return slices.DeleteFunc(s.listTopics(), func(topic string) bool {
		return slices.ContainsFunc(s.Services, func(service Service) bool { return slices.Contains(service.Outputs, topic) })
	})
}

func convertRecord(tp kafka.TopicPartition, r *kafka.Record) Record {
	toBytes := func(s string, isNull bool) []byte {
		if isNull {
			return nil
		}
		return []byte(s)
	}
	record := Record{
		Topic: tp.Topic.Name, Partition: tp.Partition, Timestamp: time.UnixMilli(r.Timestamp),
		Key: toBytes(r.Key, r.NullKey), Value: toBytes(r.Value, r.NullValue),
	}
	for _, h := range r.Headers {
		record.Headers = append(record.Headers, Header{Key: h.Key, Value: toBytes(h.Value, h.NullValue)})
	}
	return record
}
