package conformance

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/txnsim/txnsim/internal/history"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/consumer"
	"github.com/txnsim/txnsim/model/kafka"
	modelled "github.com/txnsim/txnsim/model/producer"
	"github.com/txnsim/txnsim/sim"
)

// The settings of each case in Driver.java, which recordings do not include.
var (
	producerSettings = map[string]string{
		"commit-after-transaction-timeout": "transaction.timeout.ms=3000",
		"abort-after-transaction-timeout":  "transaction.timeout.ms=3000",
		"refused-send":                     "linger.ms=2000",
		"commit-timeout":                   "max.block.ms=4000",
	}
	consumerSettings = map[string]string{
		"auto-commit-timing":       "enable.auto.commit=true auto.commit.interval.ms=6000",
		"zombie-rejoins-by-itself": "group.protocol=consumer",
		"zombie-with-listener":     "group.protocol=consumer",
	}
)

// knownDifferences holds the expected difference of each case that docs/fidelity.md lists.
var knownDifferences = map[string]string{"refused-send": "send b\n    expected: offset=1\n    actual:   offset=0"}

// exceptions pairs the model's errors with the Java client's, most specific first.
var exceptions = []struct {
	err  error
	name string
}{
	{client.ErrCommitFailed, "CommitFailedException"},
	{kafka.ProducerFenced, "ProducerFencedException"},
	{kafka.InvalidProducerEpoch, "InvalidProducerEpochException"},
	{kafka.InvalidTxnState, "InvalidTxnStateException"},
	{client.ErrTimeout, "TimeoutException"},
	{client.ErrIllegalState, "IllegalStateException"},
}

func TestModelledClientsMatchTheJavaClient(t *testing.T) {
	for _, target := range []Target{v1, v2} {
		cases, err := LoadRecording(target, Client)
		if err != nil {
			t.Fatal(err)
		}
		for _, expected := range cases {
			t.Run(target.Name+"/"+expected.Name, func(t *testing.T) {
				for seed := range 10 * *seeds {
					err := replayCalls(target, expected, seed)
					switch known, listed := knownDifferences[expected.Name]; {
					case listed && err == nil:
						t.Fatalf("case %s matches the recording: remove it from knownDifferences and docs/fidelity.md", expected.Name)
					case err != nil && (!listed || !strings.HasSuffix(err.Error(), known)):
						t.Fatalf("seed %d: %v", seed, err)
					}
				}
			})
		}
	}
}

// A driver executes the steps of Driver.java on the modelled clients.
type driver struct {
	*Model
	env        client.Env
	name       string
	producer   *modelled.Producer
	member     *consumer.Consumer
	membership client.GroupMetadata // as of the last poll
}

var driverPartition = client.TopicPartition{Topic: "client-t"}

func (d *driver) Start() {}
func (d *driver) Stop()  {}

func replayCalls(target Target, expected Transcript, seed uint64) error {
	cfg, err := target.BuildConfig()
	if err != nil {
		return err
	}
	d := &driver{Model: NewModel(cfg, seed), name: expected.Name}
	defer d.World.Close()
	if _, err := RunScript(d.Model, target, Script{"client", []string{"topic t replicas=2,3"}}); err != nil {
		return err
	}
	d.env = client.Env{Node: d.World.AddNode("driver", sim.Application, d), Brokers: d.Brokers, Features: cfg.Features, Recorder: &history.Recorder{}}
	d.env.Recorder.Reset(d.World)
	d.env.Node.Start()
	difference := &Difference{Expected: expected}
	task := d.env.Node.Go(func() {
		d.producer = d.newProducer("transactional.id=id " + producerSettings[d.name])
		for i, step := range expected.Steps {
			difference.Step, difference.Actual = i, "no response"
			// The model wraps no error in a KafkaException.
			difference.Actual = formatCallResult(d.executeStep(step))
			if difference.Actual != strings.TrimPrefix(expected.Responses[i], "KafkaException <- ") {
				return
			}
		}
		difference = nil
	})
	d.runUntil(time.Hour, task.Done)
	if difference != nil {
		return errors.Join(difference, d.World.Failure())
	}
	return nil
}

func formatCallResult(response string, err error) string {
	if err == nil {
		return response
	}
	if _, ok := errors.AsType[*config.Error](err); ok {
		return "ConfigException"
	}
	for _, e := range exceptions {
		if errors.Is(err, e.err) {
			return e.name
		}
	}
	return err.Error()
}

func (d *driver) executeStep(step string) (string, error) {
	verb, rest, _ := strings.Cut(step, " ")
	number, _ := strconv.ParseInt(strings.TrimSuffix(rest, "s"), 10, 64)
	switch verb {
	case "initTransactions":
		return "ok", d.producer.InitTransactions()
	case "successor:":
		return "ok", d.newProducer("transactional.id=id").InitTransactions()
	case "beginTransaction":
		return "ok", d.producer.BeginTransaction()
	case "commitTransaction":
		return "ok", d.producer.CommitTransaction()
	case "abortTransaction":
		return "ok", d.producer.AbortTransaction()
	case "sendOffsetsToTransaction":
		return "ok", d.producer.SendOffsetsToTransaction([]client.Offset{{TopicPartition: driverPartition, Offset: number}}, d.membership)
	case "send":
		if settings, ok := strings.CutPrefix(rest, "with "); ok {
			return d.probeIdempotence(settings)
		}
		return sendRecordSync(d.producer, rest)
	case "given":
		p := d.newProducer("")
		for value := range strings.FieldsSeq(rest) {
			if _, err := sendRecordSync(p, value); err != nil {
				return "", err
			}
		}
		return "", nil
	case "poll":
		return d.pollRecord()
	case "groupMetadata":
		d.membership = d.member.GroupMetadata()
		return "", nil
	case "freeze":
		return "", d.runSuccessor()
	case "seek":
		return "ok", d.member.Seek(client.Offset{TopicPartition: driverPartition, Offset: number})
	case "position":
		position, err := d.member.Position(driverPartition)
		return fmt.Sprint(position), err
	case "unsubscribe":
		d.member.Unsubscribe()
		return "ok", nil
	case "close":
		d.member.Close()
		return "ok", nil
	case "committed":
		offsets, err := d.newConsumer("group.id=g").Committed(driverPartition)
		if len(offsets) == 0 {
			return "none", err
		}
		return fmt.Sprint(offsets[0].Offset), err
	case "read_committed":
		return d.readAllRecords()
	case "sleep":
		d.env.Node.Task().Sleep(time.Duration(number) * time.Second)
		return "", nil
	case "kill":
		return "", d.Kill(int32(number))
	default:
		return "", fmt.Errorf("unknown step %q", step)
	}
}

func parseSettings(text string) config.Settings {
	settings := config.Settings{}
	for setting := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(setting, "=")
		settings[key] = value
	}
	return settings
}

func (d *driver) newProducer(settings string) *modelled.Producer {
	cfg, err := d.Config.ResolveProducer(parseSettings(settings))
	if err != nil {
		panic(err)
	}
	return modelled.New(d.env, cfg)
}

func (d *driver) newConsumer(settings string) *consumer.Consumer {
	cfg, err := d.Config.ResolveConsumer(parseSettings("isolation.level=read_committed auto.offset.reset=earliest enable.auto.commit=false " + settings))
	if err != nil {
		panic(err)
	}
	return consumer.New(d.env, cfg, false)
}

func sendRecordSync(p *modelled.Producer, value string) (string, error) {
	delivery, err := p.Send(client.Record{Topic: driverPartition.Topic, Value: value})
	if err != nil {
		return "", err
	}
	offset, err := delivery.Wait()
	return fmt.Sprint("offset=", offset), err
}

func (d *driver) probeIdempotence(settings string) (string, error) {
	cfg, err := d.Config.ResolveProducer(parseSettings(settings))
	if err != nil {
		return "", err
	}
	log := d.LeaderLog(kafka.TopicPartition{Topic: d.Image().Topic(driverPartition.Topic).Topic})
	before := len(log.ListActiveProducers())
	_, err = sendRecordSync(modelled.New(d.env, cfg), "a")
	if len(log.ListActiveProducers()) > before {
		return "idempotent", err
	}
	return "not idempotent", err
}

func (d *driver) pollRecord() (string, error) {
	if d.member == nil {
		d.member = d.newConsumer("group.id=g max.poll.records=1 " + consumerSettings[d.name])
		if d.name == "zombie-with-listener" {
			d.member.Listener.Revoked = func([]client.TopicPartition) {}
		}
		if err := d.member.Subscribe(driverPartition.Topic); err != nil {
			return "", err
		}
	}
	records, err := d.member.Poll(waitTimeout)
	d.membership = d.member.GroupMetadata()
	if len(records) == 0 {
		return "nothing", err
	}
	return records[0].Value, err
}

// runSuccessor pauses d while a second driver consumes and produces the same record in a
// transaction.
func (d *driver) runSuccessor() (err error) {
	other := &driver{Model: d.Model, env: d.env, name: d.name}
	other.env.Node = d.World.AddNode("successor", sim.Application, other)
	other.env.Node.Start()
	resume := d.env.Node.Pause()
	other.env.Node.Go(func() {
		defer resume()
		other.producer = other.newProducer("transactional.id=successor")
		for _, step := range []string{"initTransactions", "poll", "beginTransaction", "send copy", "sendOffsetsToTransaction 1", "commitTransaction", "close"} {
			_, callErr := other.executeStep(step)
			err = errors.Join(err, callErr)
		}
	})
	d.env.Node.Task().Sleep(1)
	return err
}

// readAllRecords reads up to the high watermark, and so waits for open transactions.
func (d *driver) readAllRecords() (string, error) {
	end := d.LeaderLog(kafka.TopicPartition{Topic: d.Image().Topic(driverPartition.Topic).Topic}).HighWatermark()
	reader := d.newConsumer("")
	defer reader.Close()
	var values []string
	err := reader.Assign(driverPartition)
	for position := int64(0); err == nil && position < end; {
		var records []client.Record
		records, err = reader.Poll(100 * time.Millisecond)
		if err == nil {
			position, err = reader.Position(driverPartition)
		}
		for _, r := range records {
			values = append(values, r.Value)
		}
	}
	return "[" + strings.Join(values, ", ") + "]", err
}
