package config

import "github.com/txnsim/txnsim/model/kafka"

func (c *Config) resolveCluster() error {
	replicationKey := "topic.replication.factor"
	if !c.IsSet(replicationKey) {
		replicationKey = "broker.default.replication.factor"
		c.Topic.ReplicationFactor = c.Broker.DefaultReplicationFactor
	}
	if !c.IsSet("topic.min.insync.replicas") {
		c.Topic.MinInsyncReplicas = c.Broker.MinInsyncReplicas
	}
	if !c.IsSet("topic.unclean.leader.election.enable") {
		c.Topic.UncleanLeaderElection = c.Broker.UncleanLeaderElection
	}
	if !c.IsSet("topic.retention.ms") {
		c.Topic.Retention = c.Broker.Retention
	}
	if err := c.resolveCleanup(); err != nil {
		return err
	}
	c.resolveClientFeatures()
	if !c.Features.Has(LingerByDefault) && !c.IsSet("producer.linger.ms") {
		c.Producer.Linger = 0
	}
	c.Broker.TxnVerification = c.Broker.TxnVerification && c.Features.Has(TransactionVerification)
	if c.Broker.ReplicaFetchWaitMax > c.Broker.ReplicaLagTimeMax {
		return newConfigError("broker.replica.fetch.wait.max.ms", "must not exceed replica.lag.time.max.ms=%d, got %d",
			c.Broker.ReplicaLagTimeMax.Milliseconds(), c.Broker.ReplicaFetchWaitMax.Milliseconds())
	}
	// Kafka starts with such settings, but fences every broker after each heartbeat.
	if c.Broker.SessionTimeout <= c.Broker.HeartbeatInterval {
		return newConfigError("broker.broker.session.timeout.ms", "must exceed broker.heartbeat.interval.ms=%d, got %d",
			c.Broker.HeartbeatInterval.Milliseconds(), c.Broker.SessionTimeout.Milliseconds())
	}
	return c.validateReplicaCount(replicationKey, c.Topic.ReplicationFactor)
}

func (c *Config) validateReplicaCount(key string, replicas int) error {
	if replicas > c.Brokers {
		return newConfigError(key, "replication factor %d exceeds cluster.brokers=%d", replicas, c.Brokers)
	}
	return nil
}

// ResolveProducer returns the producer configuration with clientSettings applied, whose keys
// have no "producer." prefix. It follows ProducerConfig and KafkaProducer.
func (c *Config) ResolveProducer(clientSettings Settings) (*Producer, error) {
	c, err := c.copyWithClientSettings("producer.", clientSettings)
	if err != nil {
		return nil, err
	}
	p := &c.Producer
	p.resolveBackoffs(c, "producer.")
	p.TransactionV2 = c.UsesTransactionV2()
	p.Extension = c.Extension
	p.ImplicitAck = c.Library.ImplicitAck
	p.PerRecordExpiry = c.Library.PerRecordExpiry
	if err := p.resolveIdempotence(c); err != nil {
		return nil, err
	}
	if minimum := p.Linger + p.RequestTimeout; p.DeliveryTimeout < minimum {
		if c.IsSet("producer.delivery.timeout.ms") {
			return nil, newConfigError("producer.delivery.timeout.ms", "must be at least linger.ms + request.timeout.ms = %d, got %d", minimum.Milliseconds(), p.DeliveryTimeout.Milliseconds())
		}
		p.DeliveryTimeout = minimum
	}
	switch {
	case p.TransactionalID == "":
		return p, nil
	case !p.Idempotence:
		return nil, newConfigError("producer.enable.idempotence", "transactional.id requires idempotence, with acks=all and retries above 0; got acks=%d, retries=%d and idempotence disabled", p.Acks, p.Retries)
	case p.TwoPhaseCommit && c.IsSet("producer.transaction.timeout.ms"):
		return nil, newConfigError("producer.transaction.timeout.ms", "cannot be set with transaction.two.phase.commit.enable=true, whose transactions never time out; got %d", p.TransactionTimeout.Milliseconds())
	case p.TwoPhaseCommit && !c.Broker.TxnTwoPhaseCommit:
		return nil, newConfigError("producer.transaction.two.phase.commit.enable", "the broker returns %v for the value true, because broker.transaction.two.phase.commit.enable=false", kafka.TransactionalIDAuthorizationFailed)
	case p.TransactionTimeout <= 0 || p.TransactionTimeout > c.Broker.TxnMaxTimeout:
		return nil, newConfigError("producer.transaction.timeout.ms", "the broker returns %v for %d, which is outside [1, transaction.max.timeout.ms=%d]",
			kafka.InvalidTransactionTimeout, p.TransactionTimeout.Milliseconds(), c.Broker.TxnMaxTimeout.Milliseconds())
	}
	return p, c.validateReplicaCount("broker.transaction.state.log.replication.factor", c.Broker.TxnReplicationFactor)
}

// resolveIdempotence disables idempotence without an error where ProducerConfig does.
func (p *Producer) resolveIdempotence(c *Config) error {
	isExplicit := c.IsSet("producer.enable.idempotence")
	var conflict error
	switch {
	case !p.Idempotence:
		return nil
	case p.MaxInFlight > 5:
		conflict = newConfigError("producer.max.in.flight.requests.per.connection", "must be at most 5 with enable.idempotence=true, got %d", p.MaxInFlight)
		isExplicit = isExplicit || c.Features.Has(RejectInFlightAboveFive)
	case p.Retries == 0:
		conflict = newConfigError("producer.retries", "must be above 0 with enable.idempotence=true, got 0")
	case p.Acks != kafka.AcksAll:
		conflict = newConfigError("producer.acks", "must be all with enable.idempotence=true, got %d", p.Acks)
	default:
		return nil
	}
	if isExplicit {
		return conflict
	}
	p.Idempotence = false
	return nil
}

// resolveBackoffs disables exponential backoff if reconnect.backoff.ms is set without its
// maximum, as CommonClientConfigs does, and for retries before KIP-580.
func (s *Client) resolveBackoffs(c *Config, prefix string) {
	if c.IsSet(prefix+"reconnect.backoff.ms") && !c.IsSet(prefix+"reconnect.backoff.max.ms") {
		s.ReconnectBackoffMax = s.ReconnectBackoff
	}
	if !c.Features.Has(ExponentialRetryBackoff) {
		s.RetryBackoffMax = s.RetryBackoff
	}
}
