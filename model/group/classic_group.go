package group

import (
	"slices"
	"time"

	"github.com/txnsim/txnsim/model/coordinator"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/log"
	"github.com/txnsim/txnsim/sim"
)

type classicGroupState uint8

const (
	empty classicGroupState = iota
	preparingRebalance
	completingRebalance
	stable
)

// group is Kafka's ClassicGroup, with its offsets. It stays empty while the
// group uses the consumer protocol.
type group struct {
	c     *Coordinator
	shard *shard
	id    kafka.GroupID

	state classicGroupState
	generationInfo
	generationSize int // the member count when this generation formed
	members        []*member
	pendingMembers []*member // received MEMBER_ID_REQUIRED and have not rejoined

	joinTimer, syncTimer *sim.Timer
	// initialRebalanceDeadline bounds the extensions of group.initial.rebalance.delay.ms.
	initialRebalanceDeadline time.Duration
	isInitialRebalance       bool
	hasNewMember             bool

	consumers *consumerGroup // nil in a classic group
	offsets   offsetStore
}

type generationInfo struct {
	generation   int32
	protocolType string
	protocol     string
	leader       string
	emptySince   time.Duration
}

type memberInfo struct {
	id               string
	instanceID       string // group.instance.id; empty for a dynamic member
	clientID         string
	sessionTimeout   time.Duration
	rebalanceTimeout time.Duration
	protocols        []kafka.Protocol
	topics           []string
	assignment       string
}

type member struct {
	memberInfo
	sessionTimer *sim.Timer
	isNew        bool
	isSynced     bool

	pendingJoin *kafka.JoinGroup
	replyJoin   func()
	pendingSync *kafka.SyncGroup
	replySync   func()
}

// groupMetadataRecord is the log record of a generation. It is written when the generation
// receives its assignment or has no members, and when a static member is replaced.
type groupMetadataRecord struct {
	group kafka.GroupID
	generationInfo
	members []memberInfo
}

func (s *groupMetadataRecord) CoordinatorKey() string { return string(s.group) }

// writeMetadata writes the current generation and its members, and calls done once they are
// replicated.
func (g *group) writeMetadata(done func(kafka.Error)) {
	s := &groupMetadataRecord{group: g.id, generationInfo: g.generationInfo}
	for _, m := range g.members {
		s.members = append(s.members, m.memberInfo)
	}
	g.writeBatch(new(coordinator.NewBatch(s, 1)), log.Unverified, done)
}

// restoreMetadata loads the generation in s. A group with members becomes stable.
func (g *group) restoreMetadata(s *groupMetadataRecord) {
	g.generationInfo = s.generationInfo
	g.generationSize = len(s.members)
	for _, info := range s.members {
		m := g.newMember(info)
		m.isSynced = true
		m.resetSessionTimer()
		g.members = append(g.members, m)
		g.state = stable
	}
}

// newMember returns a member that is removed when its session expires. A pending JoinGroup
// or SyncGroup prevents that, unless the member is new.
func (g *group) newMember(info memberInfo) *member {
	m := &member{memberInfo: info}
	m.sessionTimer = g.newTimer(func() {
		if m.isNew || m.pendingJoin == nil && m.pendingSync == nil {
			sim.Emit(g.c.Node, event.MemberRemoved{Member: m.id, Group: g.id, Timeout: event.SessionTimeout})
			g.removeMember(m)
			g.rebalanceAfterRemoval()
		}
	})
	return m
}

func (m *member) resetSessionTimer() { m.sessionTimer.ScheduleIn(m.sessionTimeout) }

func (m *member) findMetadata(protocol string) (string, bool) {
	for _, p := range m.protocols {
		if p.Name == protocol {
			return p.Metadata, true
		}
	}
	return "", false
}

func findMember(members []*member, id string) *member {
	for _, m := range members {
		if m.id == id {
			return m
		}
	}
	return nil
}

// removeMember fails m's pending requests with UNKNOWN_MEMBER_ID and removes it. The member
// list is cloned because callers may be iterating over it.
func (g *group) removeMember(m *member) {
	g.completeJoin(m, kafka.UnknownMemberID)
	g.completeSync(m, kafka.UnknownMemberID)
	m.sessionTimer.Stop()
	isTarget := func(other *member) bool { return other == m }
	g.members = slices.DeleteFunc(slices.Clone(g.members), isTarget)
	g.pendingMembers = slices.DeleteFunc(g.pendingMembers, isTarget)
}

// validateGeneration returns the member that from identifies, or an error if it is unknown,
// fenced or of another generation.
func (g *group) validateGeneration(from kafka.Member) (*member, kafka.Error) {
	m, err := g.validateMember(from.ID, from.InstanceID)
	if err == kafka.None && from.Generation != g.generation {
		return nil, kafka.IllegalGeneration
	}
	return m, err
}

// validateMember looks a member up by instanceID, or by id if instanceID is empty. A static
// member with a different id is fenced.
func (g *group) validateMember(id, instanceID string) (*member, kafka.Error) {
	m := g.findStaticMember(instanceID)
	if instanceID == "" {
		m = findMember(g.members, id)
	}
	switch {
	case m == nil:
		return nil, kafka.UnknownMemberID
	case m.id != id:
		return nil, kafka.FencedInstanceID
	default:
		return m, kafka.None
	}
}

func (g *group) computeMaxRebalanceTimeout() (maxTimeout time.Duration) {
	for _, m := range g.members {
		maxTimeout = max(maxTimeout, m.rebalanceTimeout)
	}
	return maxTimeout
}
