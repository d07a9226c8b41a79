package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/txnsim/txnsim/experiments/conformance"
	"github.com/txnsim/txnsim/experiments/conformance/kafka"
)

// runTimeout bounds one kgo run, in virtual time on kfake and in wall time on Kafka.
const runTimeout = 5 * time.Minute

// runKfakeWorkload runs w once on a new kfake cluster inside a synctest bubble, and returns the number of committed
// transactions.
func (b benchmark) runKfakeWorkload(w workload) (transactions int, err error) {
	synctest.Test(b.t, func(t *testing.T) {
		var network kfake.VirtualNetwork
		var cluster *kfake.Cluster
		cluster, err = kfake.NewCluster(kfake.Ports([]int{9091, 9092, 9093}[:brokerCount]...), kfake.ListenFn(network.Listen), kfake.SeedTopics(partitionCount, w.topics...))
		if err != nil {
			return
		}
		defer cluster.Close()
		ctx, cancel := context.WithTimeout(t.Context(), runTimeout)
		defer cancel()
		transactions, err = kgoRun{workload: w, connectOptions: []kgo.Opt{kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.Dialer(network.DialContext)}}.runWorkload(ctx)
	})
	return transactions, err
}

// addKafkaRates measures workloads[i] on real Kafka, for rows[i].
func (b benchmark) addKafkaRates(ctx context.Context, rows []row, workloads ...workload) (err error) {
	target := conformance.ListTargets()[0]
	log.Printf("starting Kafka %s", target.Release)
	cluster, err := kafka.LaunchCluster(ctx, target)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	k := &realKafka{connectOptions: kgo.SeedBrokers(strings.Split(cluster.Bootstrap(), ",")...)}
	k.admin, err = kadm.NewOptClient(k.connectOptions)
	if err != nil {
		return err
	}
	defer k.admin.Close()
	// JVM warm-up takes longer than one default round.
	b.roundDuration *= 5
	b.roundCount = min(b.roundCount, 5)
	for i, w := range workloads {
		rate, err := b.measureRates(ctx, func() time.Duration { return k.elapsedTime }, func(ctx context.Context) (int, error) { return k.runWorkload(ctx, w) })
		if err != nil {
			return err
		}
		rows[i].kafka = rate[0]
		rows[i].notes += fmt.Sprintf(" Kafka is release %s.", target.Release)
		log.Printf("measured %s on Kafka", w.name)
	}
	return nil
}

// shortBackoffs shortens kgo's backoffs, which take no wall time on kfake, so that they do not inflate Kafka's
// time.
var shortBackoffs = []kgo.Opt{
	kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }), kgo.ConcurrentTransactionsBackoff(5 * time.Millisecond),
	kgo.MetadataMinAge(10 * time.Millisecond), kgo.HeartbeatInterval(100 * time.Millisecond), kgo.FetchMaxWait(100 * time.Millisecond),
}

// realKafka runs workloads on a real cluster and accumulates their wall time.
type realKafka struct {
	connectOptions kgo.Opt
	admin          *kadm.Client
	runs           int
	elapsedTime    time.Duration // wall time, excluding topic creation
}

// runWorkload creates new topics, runs w on them and returns the number of committed transactions.
func (k *realKafka) runWorkload(ctx context.Context, w workload) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	k.runs++
	r := kgoRun{workload: w, connectOptions: append([]kgo.Opt{k.connectOptions}, shortBackoffs...), prefix: fmt.Sprintf("run%d-", k.runs)}
	responses, err := k.admin.CreateTopics(ctx, partitionCount, brokerCount, map[string]*string{"min.insync.replicas": new("2")}, r.listTopicNames()...)
	err = errors.Join(err, responses.Error())
	if err != nil {
		return 0, err
	}
	time.Sleep(time.Second) // lets the topic metadata propagate to every broker
	start := time.Now()
	defer func() { k.elapsedTime += time.Since(start) }()
	return r.runWorkload(ctx)
}
