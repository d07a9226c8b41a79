package servicetest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/realclient"
	"github.com/txnsim/txnsim/subject"
)

// Client is a Kafka client library.
type Client string

// The libraries that run under this package.
const (
	FranzGo Client = "franz-go"
	Sarama  Client = "sarama"
	KafkaGo Client = "kafka-go"
)

// Record is a Kafka record, with the fields Topic, Partition, Offset, Timestamp, Key, Value and Headers.
type Record = realclient.Record

// Header is a header of a Record, with the fields Key and Value.
type Header = realclient.Header

// Database is a real database behind the simulated network. Package pgtest provides PostgreSQL.
type Database = realclient.Database

// System is the services under test, their workload, and what they must guarantee.
// Inputs, which are records or requests, are numbered from 1.
type System struct {
	// Client is the library that the services use. It sets kafka.client, which the report names.
	Client   Client
	Services []Service

	// Record builds input n. Its Key, Value and Headers are used, and its Topic if that is set.
	// By default the value is n in decimal, there are workload.keys keys, and the fed topics are used round-robin.
	Record func(n int) Record
	// Source returns the n of the input that an output derives from, however many services
	// lie between them, or 0 for a record that is not to be counted.
	Source func(output Record) (n int)
	// AtomicSets lists sets of output topics and tables. An input that has
	// an effect in one member of a set must have one in every member.
	AtomicSets [][]string

	// Database, if set, is reset before each run.
	Database Database
	// SetUp, if set, is called before each run, to reset state that outlives an instance.
	SetUp func() error
	// Invariant, if set, checks the final state of each run. It may be called again, if the run continues.
	Invariant func(State) error

	// Settings override those of a safe cluster.
	Settings txnsim.Settings
	// Accept names defects of Kafka to simulate as fixed, besides those that the scenario consume-transform-produce accepts.
	Accept []string
	// Expect is exactly-once and live by default.
	Expect []txnsim.Guarantee
}

// Service is one program, which runs as several instances. Unless it aggregates, it must give each input
// an effect: an output, a row, or a call of [Instance.ReportEffect]. It may give one in each topic or table.
type Service struct {
	// Name is the prefix of the names of the instances. The default is "service".
	Name string
	// Run runs one instance until ctx ends. If it returns before that, with an
	// error or without, it is started again a second later.
	Run func(ctx context.Context, in Instance) error
	// InstanceCount defaults to workload.consumers.
	InstanceCount int

	// Inputs are the topics that the service consumes. The test feeds those that no service has in Outputs.
	Inputs []string
	// Outputs are the topics that the service writes.
	Outputs []string
	// ServesRequests gives the service inputs through [Instance.ServeRequests].
	ServesRequests bool
	// Aggregates is set if effects do not correspond to single inputs. System.Invariant must then check them.
	Aggregates bool
	// Skips, if set, reports the inputs that are expected to have no effect.
	Skips func(n int) bool
}

func (s Service) getName() string { return cmp.Or(s.Name, realclient.DefaultServiceName) }

// State is the state of Kafka at the end of a run.
type State struct{ session *realclient.Session }

// ListRecords returns the records that a read_committed consumer reads from a topic
// in Inputs or Outputs, in offset order within each partition.
func (s State) ListRecords(topic string) []Record { return s.session.ListFinalRecords(topic) }

// WithRecords marks an invariant's error as being about records from [State.ListRecords],
// so that the story follows them. It returns nil if err is nil.
func WithRecords(err error, records ...Record) error {
	for _, r := range records {
		partition := checker.Partition{Topic: r.Topic, Number: r.Partition}
		err = subject.Annotate(err, subject.Offset(partition.String(), r.Offset))
	}
	return err
}

// WithPartition marks an invariant's error as being about a partition, so that the story
// shows where each instance resumed it. It returns nil if err is nil.
func WithPartition(err error, topic string, partition int32) error {
	return subject.Annotate(err, subject.Partition(checker.Partition{Topic: topic, Number: partition}.String()))
}

func (s System) buildSpec() realclient.Spec {
	spec := realclient.Spec{Record: s.Record, Source: s.Source, AtomicSets: s.AtomicSets}
	for _, service := range s.Services {
		spec.Services = append(spec.Services, realclient.Service{
			Name: service.getName(), InstanceCount: service.InstanceCount, Inputs: service.Inputs, Outputs: service.Outputs,
			ServesRequests: service.ServesRequests, Aggregates: service.Aggregates, Skips: service.Skips,
		})
	}
	return spec
}

func (s System) validateFields() error {
	if clients := []Client{FranzGo, Sarama, KafkaGo}; !slices.Contains(clients, s.Client) {
		return fmt.Errorf("System.Client must be one of %q, got %q", clients, s.Client)
	}
	for _, service := range s.Services {
		switch {
		case service.Run == nil:
			return fmt.Errorf("service %q: Service.Run must not be nil", service.getName())
		case service.Aggregates && s.Invariant == nil:
			return fmt.Errorf("service %q: Service.Aggregates=true requires System.Invariant, which is nil", service.getName())
		}
	}
	return s.buildSpec().Validate()
}
