package kafka

import "strconv"

// Error is one of Kafka's error codes, with its number on the wire.
type Error int16

// The codes that the models use.
const (
	UnknownServerError                 Error = -1
	None                               Error = 0
	OffsetOutOfRange                   Error = 1
	UnknownTopicOrPartition            Error = 3
	LeaderNotAvailable                 Error = 5
	NotLeaderOrFollower                Error = 6
	RequestTimedOut                    Error = 7
	MessageTooLarge                    Error = 10
	NetworkException                   Error = 13
	CoordinatorLoadInProgress          Error = 14
	CoordinatorNotAvailable            Error = 15
	NotCoordinator                     Error = 16
	InvalidTopicException              Error = 17
	NotEnoughReplicas                  Error = 19
	NotEnoughReplicasAfterAppend       Error = 20
	InvalidRequiredAcks                Error = 21
	IllegalGeneration                  Error = 22
	InconsistentGroupProtocol          Error = 23
	InvalidGroupID                     Error = 24
	UnknownMemberID                    Error = 25
	InvalidSessionTimeout              Error = 26
	RebalanceInProgress                Error = 27
	UnsupportedVersion                 Error = 35
	TopicAlreadyExists                 Error = 36
	InvalidPartitions                  Error = 37
	InvalidReplicationFactor           Error = 38
	InvalidReplicaAssignment           Error = 39
	InvalidConfig                      Error = 40
	NotController                      Error = 41
	InvalidRequest                     Error = 42
	PolicyViolation                    Error = 44
	OutOfOrderSequenceNumber           Error = 45
	InvalidProducerEpoch               Error = 47
	InvalidTxnState                    Error = 48
	InvalidProducerIDMapping           Error = 49
	InvalidTransactionTimeout          Error = 50
	ConcurrentTransactions             Error = 51
	TransactionCoordinatorFenced       Error = 52
	TransactionalIDAuthorizationFailed Error = 53
	OperationNotAttempted              Error = 55
	UnknownProducerID                  Error = 59
	NonEmptyGroup                      Error = 68
	GroupIDNotFound                    Error = 69
	FencedLeaderEpoch                  Error = 74
	UnknownLeaderEpoch                 Error = 75
	StaleBrokerEpoch                   Error = 77
	OffsetNotAvailable                 Error = 78
	MemberIDRequired                   Error = 79
	FencedInstanceID                   Error = 82
	InvalidRecord                      Error = 87
	UnstableOffsetCommit               Error = 88
	ProducerFenced                     Error = 90
	InvalidUpdateVersion               Error = 95
	DuplicateBrokerRegistration        Error = 101
	TransactionalIDNotFound            Error = 105
	IneligibleReplica                  Error = 107
	FencedMemberEpoch                  Error = 110
	UnreleasedInstanceID               Error = 111
	UnsupportedAssignor                Error = 112
	StaleMemberEpoch                   Error = 113
	TransactionAbortable               Error = 120
)

// Error returns Kafka's name for the code.
func (e Error) Error() string {
	if name, ok := errorNames[e]; ok {
		return name
	}
	return "error code " + strconv.Itoa(int(e))
}

// IsRetriable reports whether the Java client's exception for e is a RetriableException.
func (e Error) IsRetriable() bool {
	switch e {
	case RequestTimedOut, CoordinatorLoadInProgress, CoordinatorNotAvailable, NotCoordinator,
		NotEnoughReplicas, NotEnoughReplicasAfterAppend, NotController, ConcurrentTransactions,
		UnknownLeaderEpoch, OffsetNotAvailable, UnstableOffsetCommit:
		return true
	default:
		return e.RequiresMetadataRefresh()
	}
}

// RequiresMetadataRefresh reports whether a client must refresh its metadata after e.
func (e Error) RequiresMetadataRefresh() bool {
	return e == UnknownTopicOrPartition || e == LeaderNotAvailable || e == NotLeaderOrFollower ||
		e == NetworkException || e == FencedLeaderEpoch
}

// RequiresCoordinatorLookup reports whether a client must send FindCoordinator again after e.
func (e Error) RequiresCoordinatorLookup() bool {
	return e == NotCoordinator || e == CoordinatorNotAvailable || e == NetworkException || e == RequestTimedOut
}

var errorNames = map[Error]string{
	UnknownServerError:                 "UNKNOWN_SERVER_ERROR",
	None:                               "NONE",
	OffsetOutOfRange:                   "OFFSET_OUT_OF_RANGE",
	UnknownTopicOrPartition:            "UNKNOWN_TOPIC_OR_PARTITION",
	LeaderNotAvailable:                 "LEADER_NOT_AVAILABLE",
	NotLeaderOrFollower:                "NOT_LEADER_OR_FOLLOWER",
	RequestTimedOut:                    "REQUEST_TIMED_OUT",
	MessageTooLarge:                    "MESSAGE_TOO_LARGE",
	NetworkException:                   "NETWORK_EXCEPTION",
	CoordinatorLoadInProgress:          "COORDINATOR_LOAD_IN_PROGRESS",
	CoordinatorNotAvailable:            "COORDINATOR_NOT_AVAILABLE",
	NotCoordinator:                     "NOT_COORDINATOR",
	InvalidTopicException:              "INVALID_TOPIC_EXCEPTION",
	NotEnoughReplicas:                  "NOT_ENOUGH_REPLICAS",
	NotEnoughReplicasAfterAppend:       "NOT_ENOUGH_REPLICAS_AFTER_APPEND",
	InvalidRequiredAcks:                "INVALID_REQUIRED_ACKS",
	IllegalGeneration:                  "ILLEGAL_GENERATION",
	InconsistentGroupProtocol:          "INCONSISTENT_GROUP_PROTOCOL",
	InvalidGroupID:                     "INVALID_GROUP_ID",
	UnknownMemberID:                    "UNKNOWN_MEMBER_ID",
	InvalidSessionTimeout:              "INVALID_SESSION_TIMEOUT",
	RebalanceInProgress:                "REBALANCE_IN_PROGRESS",
	UnsupportedVersion:                 "UNSUPPORTED_VERSION",
	TopicAlreadyExists:                 "TOPIC_ALREADY_EXISTS",
	InvalidPartitions:                  "INVALID_PARTITIONS",
	InvalidReplicationFactor:           "INVALID_REPLICATION_FACTOR",
	InvalidReplicaAssignment:           "INVALID_REPLICA_ASSIGNMENT",
	InvalidConfig:                      "INVALID_CONFIG",
	NotController:                      "NOT_CONTROLLER",
	InvalidRequest:                     "INVALID_REQUEST",
	PolicyViolation:                    "POLICY_VIOLATION",
	OutOfOrderSequenceNumber:           "OUT_OF_ORDER_SEQUENCE_NUMBER",
	InvalidProducerEpoch:               "INVALID_PRODUCER_EPOCH",
	InvalidTxnState:                    "INVALID_TXN_STATE",
	InvalidProducerIDMapping:           "INVALID_PRODUCER_ID_MAPPING",
	InvalidTransactionTimeout:          "INVALID_TRANSACTION_TIMEOUT",
	ConcurrentTransactions:             "CONCURRENT_TRANSACTIONS",
	TransactionCoordinatorFenced:       "TRANSACTION_COORDINATOR_FENCED",
	TransactionalIDAuthorizationFailed: "TRANSACTIONAL_ID_AUTHORIZATION_FAILED",
	OperationNotAttempted:              "OPERATION_NOT_ATTEMPTED",
	UnknownProducerID:                  "UNKNOWN_PRODUCER_ID",
	NonEmptyGroup:                      "NON_EMPTY_GROUP",
	GroupIDNotFound:                    "GROUP_ID_NOT_FOUND",
	FencedLeaderEpoch:                  "FENCED_LEADER_EPOCH",
	UnknownLeaderEpoch:                 "UNKNOWN_LEADER_EPOCH",
	StaleBrokerEpoch:                   "STALE_BROKER_EPOCH",
	OffsetNotAvailable:                 "OFFSET_NOT_AVAILABLE",
	MemberIDRequired:                   "MEMBER_ID_REQUIRED",
	FencedInstanceID:                   "FENCED_INSTANCE_ID",
	InvalidRecord:                      "INVALID_RECORD",
	UnstableOffsetCommit:               "UNSTABLE_OFFSET_COMMIT",
	ProducerFenced:                     "PRODUCER_FENCED",
	InvalidUpdateVersion:               "INVALID_UPDATE_VERSION",
	DuplicateBrokerRegistration:        "DUPLICATE_BROKER_REGISTRATION",
	TransactionalIDNotFound:            "TRANSACTIONAL_ID_NOT_FOUND",
	IneligibleReplica:                  "INELIGIBLE_REPLICA",
	FencedMemberEpoch:                  "FENCED_MEMBER_EPOCH",
	UnreleasedInstanceID:               "UNRELEASED_INSTANCE_ID",
	UnsupportedAssignor:                "UNSUPPORTED_ASSIGNOR",
	StaleMemberEpoch:                   "STALE_MEMBER_EPOCH",
	TransactionAbortable:               "TRANSACTION_ABORTABLE",
}
