// Package clients describes how each Kafka client differs from the Java client that
// the simulator models: its defaults, its key names and its validation rules.
package clients

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/model/config"
)

// The keys that the defaults and validation rules of several clients use.
const (
	Acks            = "producer.acks"
	Idempotence     = "producer.enable.idempotence"
	Retries         = "producer.retries"
	InFlight        = "producer.max.in.flight.requests.per.connection"
	TransactionalID = "producer.transactional.id"
	AutoCommit      = "consumer.enable.auto.commit"
	AutoStore       = "consumer.enable.auto.offset.store"
	CommitTrigger   = "consumer.auto.commit.trigger"
	OffsetReset     = "consumer.auto.offset.reset"
	Isolation       = "consumer.isolation.level"
	Assignors       = "consumer.partition.assignment.strategy"
	AckMode         = "consumer.ack-mode"
	CommitOrder     = "app.commit"

	linger             = "producer.linger.ms"
	requestTimeout     = "producer.request.timeout.ms"
	deliveryTimeout    = "producer.delivery.timeout.ms"
	transactionTimeout = "producer.transaction.timeout.ms"
	sessionTimeout     = "consumer.session.timeout.ms"
	pollInterval       = "consumer.max.poll.interval.ms"
	pollRecords        = "consumer.max.poll.records"
)

// Client is a Kafka client library.
type Client struct {
	Name string
	// IdempotentInFlight is the maximum of max.in.flight.requests.per.connection with idempotence, or 0 if the client has none.
	IdempotentInFlight int

	defaults config.Settings
	// deriveAndValidate adds the client's derived values to s, and applies its validation rules.
	deriveAndValidate func(s, given config.Settings) error
	// apiCalls maps "key=value" to the equivalent code, for a client with no configuration file.
	apiCalls map[string]string
	// listLimits returns the limits of the model for this client, under the resolved settings s of roles.
	listLimits func(s config.Settings, roles catalog.Roles) []Limit
}

// Limit is a behaviour of a client or a framework that is not modelled, and the guarantees that it can violate.
type Limit struct {
	Guarantees []checker.Guarantee
	Reason     string
}

// ListLimits returns the limits of the model for c under settings, which ResolveSettings has returned for roles.
func (c *Client) ListLimits(settings config.Settings, roles catalog.Roles) []Limit {
	if c.listLimits == nil {
		return nil
	}
	return c.listLimits(settings, roles)
}

// IsIdentityKey reports whether the presence of key affects the simulation, and its value does not.
func IsIdentityKey(key string) bool {
	return key == TransactionalID || key == "consumer.group.id" || key == "consumer.group.instance.id"
}

// ListClients returns the clients that --client can select.
func ListClients() []*Client {
	return []*Client{Java, Spring, Librdkafka, Sarama, FranzGo, KafkaGo, KafkaJS}
}

// ListNames returns the name of each client in ListClients.
func ListNames() (names []string) {
	for _, c := range ListClients() {
		names = append(names, c.Name)
	}
	return names
}

// FindByName returns the client called name, ignoring case.
func FindByName(name string) (*Client, error) {
	index := slices.Index(ListNames(), strings.ToLower(name))
	if index < 0 {
		return nil, fmt.Errorf("unknown client %q: %s", name, suggest.FormatChoices(name, ListNames()))
	}
	return ListClients()[index], nil
}

// ResolveSettings returns the simulator settings that are equivalent to this client with
// the given settings. It adds the client's defaults only for roles.
func (c *Client) ResolveSettings(given config.Settings, roles catalog.Roles) (config.Settings, error) {
	s := c.defaults.With(given)
	if s["consumer.group.protocol"] == "consumer" { // the broker's settings replace these keys
		for _, key := range []string{Assignors, sessionTimeout} {
			if given[key] == "" {
				delete(s, key)
			}
		}
	}
	var err error
	if c.deriveAndValidate != nil {
		err = c.deriveAndValidate(s, given)
	}
	maps.DeleteFunc(s, func(key, _ string) bool {
		_, isGiven := given[key]
		return !isGiven && catalog.RoleOf(key)&roles == 0 && (key != CommitOrder || roles&catalog.Consumer == 0)
	})
	return s, err
}

// Library returns the client's value of kafka.client.
func (c *Client) Library() string {
	if c == Spring {
		return Java.Name
	}
	return c.Name
}

// FormatAPICall returns the code that sets key to value, or "" if the client reads it from a file.
func (c *Client) FormatAPICall(key, value string) string { return c.apiCalls[key+"="+value] }

func newConfigError(key, reason string) error { return &config.Error{Key: key, Reason: reason} }

// getInt returns the integer value of key, or defaultValue. Package config reports an invalid value.
func getInt(s config.Settings, key string, defaultValue int) int {
	if n, err := strconv.Atoi(s[key]); err == nil {
		return n
	}
	return defaultValue
}

// clampRequestTimeout lowers request.timeout.ms to delivery.timeout.ms minus linger.ms.
// The Java client rejects a longer one, whereas other clients end the request early.
func clampRequestTimeout(s config.Settings) {
	remainingMillis := getInt(s, deliveryTimeout, 120_000) - getInt(s, linger, 5)
	if remainingMillis > 0 && remainingMillis < getInt(s, requestTimeout, 30_000) {
		s[requestTimeout] = strconv.Itoa(remainingMillis)
	}
}
