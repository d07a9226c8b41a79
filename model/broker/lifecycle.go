package broker

import (
	"time"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

const (
	// metadataMaxWait is the MaxWait of a FetchMetadata request, whose timeout is twice that.
	metadataMaxWait = 2 * time.Second
	// shortHeartbeatInterval applies during startup and shutdown, and after a failed heartbeat.
	shortHeartbeatInterval = 100 * time.Millisecond
)

// lifecycle is the broker's registration and heartbeat state (Kafka's BrokerLifecycleManager).
type lifecycle struct {
	epoch         int64 // NoEpoch until registered
	previousEpoch int64
	incarnation   uint64
	isServing     bool
	isStopping    bool

	heartbeatChannel, metadataChannel *rpc.Channel
	heartbeatCycle                    sim.Cycle
	heartbeatTimer                    *sim.Timer
	heartbeatRequest                  *kafka.BrokerHeartbeat
	onHeartbeatReply                  rpc.Callback
	heartbeatInFlight                 bool

	nextProducerID, endProducerID int64
	allocationInFlight            bool
}

// joinCluster reads and deletes the clean-shutdown file, and registers with the controller.
// With a Bootstrap image, the broker starts as registered and unfenced.
func (b *broker) joinCluster() {
	b.epoch = kafka.NoEpoch
	b.previousEpoch = kafka.NoEpoch
	b.incarnation = b.Node.Rand.Uint64() | 1
	if epochs := b.cleanShutdown.Entries(); len(epochs) > 0 {
		b.previousEpoch = epochs[0]
		b.cleanShutdown.Truncate(0)
	}
	b.heartbeatChannel = rpc.NewChannel(b.Node, b.addresses.Controller, reconnectBackoff)
	b.metadataChannel = rpc.NewChannel(b.Node, b.addresses.Controller, reconnectBackoff)
	b.heartbeatChannel.RepeatsCalls = true
	b.metadataChannel.RepeatsCalls = true
	b.heartbeatTimer = b.Node.NewTimer(b.maybeSendHeartbeat)
	b.heartbeatCycle = sim.Cycle{Event: "BrokerHeartbeat", Timer: b.heartbeatTimer}
	if image := b.Bootstrap; image != nil {
		b.Bootstrap = nil
		b.epoch = image.Broker(b.ID).Epoch
		b.applyImage(image)
		b.startListener()
		b.startMetadataFetchLoop()
		b.heartbeatTimer.ScheduleIn(b.Node.Rand.Between(0, b.cfg.Broker.HeartbeatInterval))
		return
	}
	b.sendRegistration()
}

// sendRegistration sends BrokerRegistration until it succeeds. The controller rejects it until
// the session of the previous incarnation has expired.
func (b *broker) sendRegistration() {
	r := &kafka.BrokerRegistration{Broker: b.ID, Incarnation: b.incarnation, PreviousEpoch: b.previousEpoch}
	b.heartbeatChannel.Call(r, b.cfg.Broker.SessionTimeout/2, func(err kafka.Error) {
		if err != kafka.None || r.Reply.Error != kafka.None {
			b.Node.After(b.cfg.Broker.HeartbeatInterval/2, b.sendRegistration)
			return
		}
		b.epoch = r.Reply.Epoch
		b.startMetadataFetchLoop()
		b.sendHeartbeat()
	})
}

// startMetadataFetchLoop long-polls the controller, and applies each newer image.
func (b *broker) startMetadataFetchLoop() {
	var r *kafka.FetchMetadata
	var fetchNextImage rpc.Callback
	fetchNextImage = func(err kafka.Error) {
		if err != kafka.None {
			r = &kafka.FetchMetadata{MaxWait: metadataMaxWait} // the controller may still write to the previous request
		} else if r.Reply.Image.Offset > b.image.Offset {
			b.applyImage(r.Reply.Image)
		}
		r.Offset = b.image.Offset
		b.metadataChannel.Call(r, 2*metadataMaxWait, fetchNextImage)
		b.metadataChannel.AllowSkip()
	}
	fetchNextImage(kafka.NetworkException) // the error path allocates the first request
}

// maybeSendHeartbeat sends the heartbeat that is due, unless it can be fast-forwarded.
func (b *broker) maybeSendHeartbeat() {
	isSkipped := b.isServing && b.heartbeatChannel.TrySkipRound(&b.heartbeatCycle, b.cfg.Broker.HeartbeatInterval+sim.MeanRoundTrip)
	if !isSkipped {
		b.sendHeartbeat()
	}
}

// sendHeartbeat sends a BrokerHeartbeat. The request is reused unless the previous call
// failed.
func (b *broker) sendHeartbeat() {
	if b.heartbeatRequest == nil {
		b.heartbeatRequest = &kafka.BrokerHeartbeat{}
		b.onHeartbeatReply = b.handleHeartbeatReply
	}
	*b.heartbeatRequest = kafka.BrokerHeartbeat{Broker: b.ID, Epoch: b.epoch, MetadataOffset: b.image.Offset, WantShutDown: b.isStopping}
	b.heartbeatInFlight = true
	b.heartbeatChannel.Call(b.heartbeatRequest, b.cfg.Broker.SessionTimeout/2, b.onHeartbeatReply)
}

// handleHeartbeatReply applies the state change that the controller returned, and schedules
// the next heartbeat.
func (b *broker) handleHeartbeatReply(err kafka.Error) {
	reply := b.heartbeatRequest.Reply
	b.heartbeatInFlight = false
	if err != kafka.None {
		b.heartbeatRequest = nil
	}
	succeeded := err == kafka.None && reply.Error == kafka.None
	switch {
	case err == kafka.None && reply.Error == kafka.StaleBrokerEpoch:
		// A delayed registration from a previous incarnation has replaced this one. Kafka
		// would retry indefinitely, so the model simulates a restart by an operator.
		sim.Emit(b.Node, event.RegistrationReplaced{})
		b.Node.World().After(time.Second, b.Node.Start)
		b.completeShutdown(b.epoch)
		return
	case succeeded && reply.ShouldShutDown:
		b.completeShutdown(b.epoch)
		return
	case succeeded && !reply.Fenced && !b.isServing:
		b.Node.EmitSignal("Unfenced")
		b.startListener()
	}
	if b.isServing && !b.isStopping && succeeded {
		b.heartbeatTimer.ScheduleIn(b.cfg.Broker.HeartbeatInterval)
	} else {
		b.heartbeatTimer.ScheduleIn(shortHeartbeatInterval)
	}
}

// beginShutdown starts a controlled shutdown, in which the controller moves the broker's
// leaderships before it exits.
func (b *broker) beginShutdown() {
	b.isStopping = true
	switch {
	case b.epoch == kafka.NoEpoch:
		b.completeShutdown(b.previousEpoch)
	case !b.heartbeatInFlight:
		b.heartbeatTimer.ScheduleIn(0)
	}
}

// completeShutdown checkpoints the high watermarks, writes epoch to the clean-shutdown file,
// flushes the disk and exits.
func (b *broker) completeShutdown(epoch int64) {
	b.checkpointHighWatermarks()
	b.cleanShutdown.Append(epoch)
	b.Node.Disk.Sync()
	b.Node.Exit()
}

func (b *broker) callController(request sim.Message, done rpc.Callback) {
	b.controllerChannel.Call(request, b.cfg.Broker.RequestTimeout, done)
}

// GenerateProducerID returns an unused producer id. If the current block is exhausted, it requests
// another and returns false.
func (b *broker) GenerateProducerID() (int64, bool) {
	if b.nextProducerID == b.endProducerID {
		b.allocateProducerIDs()
		return 0, false
	}
	b.nextProducerID++
	return b.nextProducerID - 1, true
}

// allocateProducerIDs requests a block of producer ids from the controller, unless a request
// is in flight (KIP-730).
func (b *broker) allocateProducerIDs() {
	if b.allocationInFlight {
		return
	}
	b.allocationInFlight = true
	r := &kafka.AllocateProducerIDs{}
	b.callController(r, func(err kafka.Error) {
		b.allocationInFlight = false
		if err == kafka.None {
			b.nextProducerID = r.Reply.First
			b.endProducerID = r.Reply.First + r.Reply.Count
			b.Node.World().ResumeRetries()
		}
	})
}
