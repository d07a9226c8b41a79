package main

import (
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/reporttext"
	"github.com/txnsim/txnsim/model/cluster"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/wire/server"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// defaultServedScenario has a replicated cluster on the newest release of Kafka.
const defaultServedScenario = "produce"

func init() { commandConstructors = append(commandConstructors, newServeCommand) }

// newServeCommand defines txnsim serve, which exposes the simulated cluster over the Kafka wire protocol.
func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [SCENARIO]",
		Short: "Serve the simulated cluster to real Kafka clients",
		Long: `Serve a scenario's cluster, without its applications, to real Kafka clients until
interrupted. If the scenario has a schedule, its faults are injected in real time.
Everything is kept in memory, and there is no authentication.`,
		Example: `  txnsim serve --topic orders:3
  txnsim serve crashes.yaml --set kafka.version=3.9 --listen 127.0.0.1:19092`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeScenarios,
	}
	settings := addSettingsFlag(cmd)
	address := cmd.Flags().String("listen", "127.0.0.1:9092", "the first broker's `HOST:PORT`; the other brokers use consecutive ports, or ephemeral ports if PORT is 0")
	topics := cmd.Flags().StringArray("topic", nil, "create a topic, given as `NAME[:PARTITIONS]` (repeatable)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			args = []string{defaultServedScenario}
		}
		file, err := loadScenario(cmd, args)
		if err != nil {
			return err
		}
		var schedule txnsim.Schedule
		if file.Schedule != nil {
			schedule = *file.Schedule
		}
		c, err := newServedCluster(file.Scenario, settings, schedule.Seed, *topics)
		if err != nil {
			return err
		}
		listeners, err := server.Listen(*address, len(c.Brokers))
		if err != nil {
			return err
		}
		for _, listener := range listeners {
			defer listener.Close()
		}
		log := cmd.ErrOrStderr()
		s, err := server.New(c, server.Options{Listeners: listeners, Faults: schedule.Faults, Log: func(e sim.Entry) { logServerEvent(log, e) }})
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "bootstrap.servers=%s\n", strings.Join(s.Bootstrap(), ","))
		fmt.Fprintf(log, "Serving a model of Kafka %s. Ctrl-C stops it and discards its data.\n", describeRelease(c.Config))
		if !listeners[0].Addr().(*net.TCPAddr).IP.IsLoopback() {
			fmt.Fprintln(log, "Any host that can connect to these ports can read and write every topic.")
		}
		for _, node := range c.World.Nodes() {
			if node.Role == sim.Application && node.Name != server.Clients {
				fmt.Fprintf(log, "The schedule names %q, which matches the clients with that client.id.\n", node.Name)
			}
		}
		err = s.Run(cmd.Context())
		for i, firing := range c.World.Firings() {
			if !firing.Fired {
				fmt.Fprintf(log, "Fault %d (%s) never fired.\n", i+1, schedule.Faults[i].Kind)
			}
		}
		return err
	}
	return cmd
}

// describeRelease returns the Kafka version, followed by the kafka.fix.* settings that differ from it.
func describeRelease(cfg *config.Config) string {
	featureFlags := cfg.ListNonDefaultSettings()
	maps.DeleteFunc(featureFlags, func(key, _ string) bool { return !strings.HasPrefix(key, "kafka.fix.") })
	if len(featureFlags) == 0 {
		return cfg.Version.String()
	}
	return fmt.Sprintf("%v with %s", cfg.Version, strings.Join(reporttext.FormatSettings(featureFlags), ", "))
}

// newServedCluster starts the cluster of scenario with settings applied. Each of topics is NAME or
// NAME:PARTITIONS.
func newServedCluster(scenario txnsim.Scenario, settings txnsim.Settings, seed uint64, topics []string) (*cluster.Cluster, error) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		scope, _, _ := strings.Cut(key, ".")
		isClientSetting := slices.Contains([]string{"producer", "consumer", "workload", "app"}, scope)
		if isClientSetting {
			return nil, fmt.Errorf("--set %s is a client setting, which txnsim serve does not use: set it in the client's configuration", key)
		}
	}
	scenario = scenario.With(settings)
	cfg, err := config.Parse(scenario.Settings, scenario.Protocol.Params...)
	if err != nil {
		// txnsim.New reports the same error with its file and line.
		_, locatedErr := txnsim.New(scenario)
		if locatedErr != nil {
			return nil, locatedErr
		}
		return nil, err
	}
	cfg.Broker.ReleasesDeletedBatches = true
	c := cluster.New(sim.New(seed), cfg)
	for _, topic := range topics {
		name, count, hasPartitionCount := strings.Cut(topic, ":")
		partitions := cfg.Broker.NumPartitions
		if hasPartitionCount {
			partitions, err = strconv.Atoi(count)
			if err != nil {
				return nil, fmt.Errorf("--topic %q: expected NAME or NAME:PARTITIONS", topic)
			}
		}
		if err := c.CreateTopic(name, partitions); err != nil {
			return nil, err
		}
	}
	c.Start()
	return c, nil
}

// logServerEvent prints e, unless it is a controller event for one of the 100 internal partitions. It replaces
// control characters, because client-supplied names could contain terminal escape sequences.
func logServerEvent(w io.Writer, e sim.Entry) {
	if e.Node == "controller" && slices.ContainsFunc(e.Subjects, func(s subject.Subject) bool {
		return s.Type == subject.TypePartition && strings.HasPrefix(s.Name, "__")
	}) {
		return
	}
	fmt.Fprintln(w, strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return '?'
	}, txnsim.StoryLine{Entry: e}.String()))
}
