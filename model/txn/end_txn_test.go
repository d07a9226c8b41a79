package txn_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/model/txn"
	"github.com/txnsim/txnsim/sim"
)

const (
	transactionalID    kafka.TransactionalID = "id"
	transactionTimeout                       = time.Second
)

// fixture is a broker that has only a transaction coordinator, and one unreplicated
// state partition. It records the markers that the coordinator sends to it.
type fixture struct {
	t              *testing.T
	world          *sim.World
	image          *kafka.Image
	stateLog       *log.Log
	coordinator    *txn.Coordinator
	producer       kafka.Producer
	markers        []kafka.TxnMarker
	lastProducerID int64
	// replicationError is the outcome of every write to the state partition.
	replicationError kafka.Error
}

func (*fixture) Start()                                       {}
func (*fixture) Stop()                                        {}
func (f *fixture) Image() *kafka.Image                        { return f.image }
func (*fixture) CreateInternalPartition(kafka.TopicPartition) {}
func (*fixture) LeaderEpoch() int32                           { return 0 }
func (f *fixture) Log() *log.Log                              { return f.stateLog }

func (f *fixture) GenerateProducerID() (int64, bool) {
	f.lastProducerID++
	return f.lastProducerID, true
}

func (f *fixture) ID() kafka.TopicPartition {
	return f.image.ComputeCoordinatorPartition(kafka.TransactionCoordinator, string(transactionalID))
}

func (f *fixture) Append(b *kafka.Batch, _ kafka.Acks, guard log.VerificationGuard) (*kafka.Batch, kafka.Error) {
	return f.stateLog.AppendAsLeader(b, 0, guard)
}

func (f *fixture) AwaitReplication(offset int64, _ time.Duration, done func(kafka.Error)) {
	f.stateLog.SetHighWatermark(offset)
	done(f.replicationError)
}

func newFixture(t *testing.T, settings config.Settings) *fixture {
	t.Helper()
	cfg, err := config.Parse(settings)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, world: sim.New(1), image: &kafka.Image{}}
	for id := range 2 {
		topic := &kafka.Topic{ID: id}
		f.image.Topics = append(f.image.Topics, kafka.TopicImage{Topic: topic, Partitions: []*kafka.PartitionState{{Leader: 1}}})
	}
	node := f.world.AddNode("broker", sim.Service, f)
	node.Start()
	rpc.Serve(node, func(session *rpc.Session) func(sim.Message) {
		return func(m sim.Message) {
			f.markers = append(f.markers, m.(*kafka.WriteTxnMarkers).Markers...)
			session.Reply()
		}
	})
	f.stateLog = log.Open(log.NewFiles(&node.Disk), cfg.Features)
	f.coordinator = txn.New(node, cfg, f, rpc.NewPool(node, []*sim.Node{node}, rpc.Backoff{}))
	f.coordinator.OnElection(f)
	f.advanceClock(100 * time.Millisecond)
	f.producer = f.initProducer(kafka.NoProducer).Producer
	return f
}

func newFixtureWithFix(t *testing.T, fix config.Feature, isEnabled bool) *fixture {
	t.Helper()
	return newFixture(t, config.Settings{"kafka.version": "4.4.0", fix.Key(): strconv.FormatBool(isEnabled)})
}

func (f *fixture) advanceClock(d time.Duration) { f.world.RunUntil(f.world.Now() + d) }

func (f *fixture) initProducer(expected kafka.Producer) kafka.ProducerReply {
	r := &kafka.InitProducerID{TransactionalID: transactionalID, Timeout: transactionTimeout, Expected: expected}
	f.coordinator.InitProducerID(r, func() {})
	return r.Reply
}

func (f *fixture) addOffsets(ordinal kafka.TxnOrdinal) {
	f.t.Helper()
	r := &kafka.AddOffsetsToTxn{TransactionalID: transactionalID, Producer: f.producer, Ordinal: ordinal, Group: "group"}
	f.coordinator.AddOffsets(r, func() {})
	f.checkError("AddOffsetsToTxn", r.Reply.Error, kafka.None)
}

func (f *fixture) commitTxnV1(ordinal kafka.TxnOrdinal) kafka.Error {
	return f.endTxn(&kafka.EndTxn{Ordinal: ordinal})
}

func (f *fixture) commitTxnV2() kafka.Error { return f.endTxn(&kafka.EndTxn{V2: true}) }

func (f *fixture) endTxn(r *kafka.EndTxn) kafka.Error {
	r.TransactionalID = transactionalID
	r.Producer = f.producer
	r.Result = kafka.Commit
	f.coordinator.EndTxn(r, func() {})
	f.advanceClock(100 * time.Millisecond)
	return r.Reply.Error
}

func (f *fixture) checkError(request string, actual, expected kafka.Error) {
	f.t.Helper()
	if actual != expected {
		f.t.Errorf("%s: error = %v, expected %v", request, actual, expected)
	}
}

func TestCommitAfterTimeoutAbort(t *testing.T) {
	for isEnabled, expected := range map[bool]kafka.Error{false: kafka.InvalidTxnState, true: kafka.ProducerFenced} {
		f := newFixtureWithFix(t, config.FenceCommitAfterTimeoutAbort, isEnabled)
		f.addOffsets(0)
		f.advanceClock(time.Minute)
		f.checkError("EndTxn after the timeout", f.commitTxnV2(), expected)
	}
}

func TestCommitOfEmptyTransaction(t *testing.T) {
	for isEnabled, expected := range map[bool]kafka.Error{false: kafka.InvalidTxnState, true: kafka.None} {
		f := newFixtureWithFix(t, config.CommitEmptyTransaction, isEnabled)
		f.checkError("EndTxn v1", f.commitTxnV1(0), kafka.InvalidTxnState)
		f.checkError("EndTxn v2", f.commitTxnV2(), expected)
		f.checkError("retry of EndTxn v2", f.commitTxnV2(), expected)
		if len(f.markers) != 0 {
			t.Errorf("markers = %v, expected none", f.markers)
		}
	}
}

func TestCommitAtFormerCoordinator(t *testing.T) {
	for isEnabled, expected := range map[bool]kafka.Error{false: kafka.InvalidTxnState, true: kafka.CoordinatorNotAvailable} {
		f := newFixtureWithFix(t, config.CommitEmptyTransaction, isEnabled)
		f.replicationError = kafka.RequestTimedOut
		f.checkError("EndTxn", f.commitTxnV2(), expected)
	}
}

func TestCommitDuringResignation(t *testing.T) {
	for isEnabled, expected := range map[bool]kafka.Error{false: kafka.InvalidTxnState, true: kafka.NotCoordinator} {
		f := newFixtureWithFix(t, config.NotCoordinatorFromStaleCache, isEnabled)
		f.coordinator.OnResignation(f.ID())
		f.checkError("EndTxn during the resignation", f.commitTxnV2(), expected)
		f.checkError("EndTxn after the resignation", f.commitTxnV2(), kafka.NotCoordinator)
	}
}

func TestLateEndTxnIsRejectedAfterLateAddAndReload(t *testing.T) {
	for isEnabled, expected := range map[bool]kafka.Error{false: kafka.None, true: kafka.InvalidTxnState} {
		f := newFixtureWithFix(t, config.RejectLateEndTxn, isEnabled)
		f.addOffsets(1)
		f.checkError("EndTxn of transaction 1", f.commitTxnV1(1), kafka.None)
		f.addOffsets(1) // a late copy, so that the next request writes nothing to the log
		f.addOffsets(2)
		f.coordinator.OnElection(f)
		f.advanceClock(100 * time.Millisecond)
		f.checkError("late EndTxn of transaction 1", f.commitTxnV1(1), expected)
		f.checkError("EndTxn of transaction 2", f.commitTxnV1(2), kafka.None)
	}
}

// The coordinator's own abort uses the cluster's transaction.version, and an EndTxn uses the client's protocol version.
func TestV1ClientOnV2Cluster(t *testing.T) {
	f := newFixture(t, config.Settings{"kafka.version": "4.4.0", "kafka.client": "librdkafka"})
	f.addOffsets(1)
	f.checkError("EndTxn", f.commitTxnV1(1), kafka.None)
	f.addOffsets(2)
	f.advanceClock(time.Minute)
	if len(f.markers) != 2 {
		t.Fatalf("markers = %v, expected 2", f.markers)
	}
	bumpedProducer := kafka.Producer{ID: f.producer.ID, Epoch: f.producer.Epoch + 1}
	if commit := f.markers[0]; commit.V2 || commit.Producer != f.producer {
		t.Errorf("commit marker = %+v, expected protocol v1 and producer %v", commit, f.producer)
	}
	if abort := f.markers[1]; !abort.V2 || abort.Producer != bumpedProducer {
		t.Errorf("abort marker = %+v, expected protocol v2 and producer %v", abort, bumpedProducer)
	}
	f.checkError("EndTxn after the timeout", f.commitTxnV1(2), kafka.ProducerFenced)
	if reply := f.initProducer(f.producer); reply.Producer != bumpedProducer {
		t.Errorf("InitProducerId after the timeout = %+v, expected producer %v", reply, bumpedProducer)
	}
}
