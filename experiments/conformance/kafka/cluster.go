// Package kafka runs real Apache Kafka on loopback, as the oracle for the
// conformance suite. It needs Java 17, Maven and a Unix shell.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/txnsim/txnsim/experiments/conformance"
)

// controllerID is the id of the controller-only node. A dedicated controller lets scripts stop any
// number of brokers without losing the quorum.
const controllerID = 0

// A Cluster is a KRaft controller and three brokers, each in its own JVM.
// Scripts without faults may use it from many goroutines at once; for scripts
// with faults see [Cluster.RunInLockstep].
type Cluster struct {
	ctx          context.Context // cancellation terminates every JVM and interrupts every wait
	dir          string
	classpath    string
	nodes        [conformance.Brokers + 1]node
	skippedSleep atomic.Int64 // nanoseconds of sleep that were skipped after ctx was cancelled
}

type node struct {
	connPool
	process *process
}

// LaunchCluster formats and starts a cluster and waits until it is healthy. The JVMs
// terminate on Close, when ctx is cancelled, or when this process exits.
func LaunchCluster(ctx context.Context, target conformance.Target) (*Cluster, error) {
	classpath, err := ResolveClasspath(ctx, target.Release)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "txnsim-kafka-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{ctx: ctx, dir: dir, classpath: classpath}
	if err := c.startNodes(target); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) startNodes(target conformance.Target) error {
	if err := c.choosePorts(); err != nil {
		return err
	}
	var group errgroup.Group
	for id := range int32(len(c.nodes)) {
		group.Go(func() error {
			if err := c.formatStorage(id, target); err != nil {
				return err
			}
			return c.Start(id)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.RestoreCluster()
}

// choosePorts assigns a free port to each node. The listeners stay open until it returns, so that
// the ports are distinct.
func (c *Cluster) choosePorts() error {
	for id := range c.nodes {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer listener.Close()
		c.nodes[id].address = listener.Addr().String()
	}
	return nil
}

func (c *Cluster) buildNodePath(id int32, suffix string) string {
	return filepath.Join(c.dir, fmt.Sprintf("node%d.%s", id, suffix))
}

func (c *Cluster) formatStorage(id int32, target conformance.Target) error {
	config := target.BuildSettings()
	if id == controllerID {
		config = target.BuildControllerSettings()
	}
	maps.Copy(config, map[string]string{
		"node.id":                        strconv.Itoa(int(id)),
		"process.roles":                  "broker",
		"listeners":                      "PLAINTEXT://" + c.nodes[id].address,
		"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"controller.listener.names":      "CONTROLLER",
		"controller.quorum.voters":       fmt.Sprintf("%d@%s", controllerID, c.nodes[controllerID].address),
		"log.dirs":                       c.buildNodePath(id, "data"),
		// The model neither migrates a group with members, nor waits before it enforces retention.
		"group.consumer.migration.policy": "disabled",
		"log.initial.task.delay.ms":       "0",
		// Reduce memory and thread usage for thousands of small partitions.
		"log.index.size.max.bytes":       "65536",
		"log.cleaner.dedupe.buffer.size": "2097152",
		"num.network.threads":            "1",
		"num.io.threads":                 "2",
	})
	if id == controllerID {
		config["process.roles"] = "controller"
		config["listeners"] = "CONTROLLER://" + c.nodes[id].address
	}
	var text strings.Builder
	for key, value := range config {
		fmt.Fprintf(&text, "%s=%s\n", key, value)
	}
	file := c.buildNodePath(id, "properties")
	if err := os.WriteFile(file, []byte(text.String()), 0o644); err != nil {
		return err
	}
	tool := newJavaCommand(c.ctx, c.classpath, "warn", "kafka.tools.StorageTool", "format", "--cluster-id", "txnsimConformanceTestA", "--config", file)
	if out, err := tool.CombinedOutput(); err != nil {
		return fmt.Errorf("formatting node %d: %w\n%s", id, err, out)
	}
	return nil
}

// Bootstrap returns the brokers' addresses, in the format of bootstrap.servers.
func (c *Cluster) Bootstrap() string {
	var addresses []string
	for id := 1; id <= conformance.Brokers; id++ {
		addresses = append(addresses, c.nodes[id].address)
	}
	return strings.Join(addresses, ",")
}

// Start starts a node that is down.
func (c *Cluster) Start(id int32) error {
	n := &c.nodes[id]
	if n.process != nil && n.process.isRunning() {
		return fmt.Errorf("node %d is already running", id)
	}
	log, err := os.Create(c.buildNodePath(id, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := newJavaCommand(c.ctx, c.classpath, "warn", "kafka.Kafka", c.buildNodePath(id, "properties"))
	cmd.Stdout, cmd.Stderr = log, log
	n.process, err = spawnProcess(cmd)
	return err
}

// Stop shuts a node down cleanly: a broker first transfers the leadership of its partitions.
func (c *Cluster) Stop(id int32) error { return c.terminateNode(id, syscall.SIGTERM) }

// Kill terminates a node's process immediately.
func (c *Cluster) Kill(id int32) error { return c.terminateNode(id, os.Kill) }

func (c *Cluster) terminateNode(id int32, signal os.Signal) error {
	n := &c.nodes[id]
	if n.process == nil {
		return nil
	}
	defer n.closeIdleConns()
	return n.process.sendSignalAndWait(signal)
}

// Now returns the wall clock's time.
func (c *Cluster) Now() time.Time { return time.Now().Add(time.Duration(c.skippedSleep.Load())) }

// Sleep waits in real time. Once the cluster's context is done it advances the
// clock instead, so that every script times out immediately.
func (c *Cluster) Sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-c.ctx.Done():
		c.skippedSleep.Add(int64(d))
	}
}

// Close kills every node and deletes the cluster's data.
func (c *Cluster) Close() error {
	var errs []error
	for id := range int32(len(c.nodes)) {
		errs = append(errs, c.Kill(id))
	}
	return errors.Join(append(errs, os.RemoveAll(c.dir))...)
}
