package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/audit"
)

func init() { commandConstructors = append(commandConstructors, newAuditCommand) }

// newAuditCommand defines txnsim audit, which searches configuration files for violations.
func newAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [FILE...]",
		Short: "Check whether your configuration files can lose or duplicate records",
		Long: `Read configuration as it is deployed, and search for a violation of each guarantee.
For each violation, print the smallest change that removes it and the file with its story.
Then list the defects of Kafka itself that violate one with these settings, this
release and this client. --accept simulates them as fixed.

FILE is a Java client's or broker's start-up log; the output of kafka-topics.sh or
kafka-configs.sh with --describe; Java or librdkafka properties; the configuration of
Spring Boot, Spring Cloud Stream, Quarkus, Micronaut, .NET, Flink, Kafka Streams or
Connect; or a .env, Compose, Kubernetes, Strimzi, Bitnami Helm or Terraform file.
Clients whose settings differ are audited separately. The report lists the values that
it assumes for settings that the files omit.`,
		Example: `  txnsim audit application.yml server.properties
  txnsim audit app.log --bootstrap-server kafka:9093 --command-config admin.properties --topic orders
  txnsim audit consumer.conf --client librdkafka --expect no-loss
  txnsim audit application.yml --profile prod --set kafka.version=3.9
  txnsim audit producer.properties --accept first-batch-overtaken,restart-forgets-batches`,
	}
	options := audit.Options{Set: addSettingsFlag(cmd)}
	asJSON := addJSONFlag(cmd)
	outputDirectory := addOutFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.App, "app", "", "the `pattern` that the application follows, such as outbox (default: inferred from the files)")
	flags.StringVar(&options.Client, "client", "", "the client `library`: "+strings.Join(audit.Clients(), ", ")+" (default: inferred from the files)")
	flags.StringSliceVar(&options.Profiles, "profile", nil, "the active `profiles` of Spring Boot, Quarkus or Micronaut (default: read from the files)")
	flags.StringVar(&options.Topic, "topic", "", "the `name` of the topic to audit (default: the one with the fewest replicas)")
	flags.StringVar(&options.Select, "select", "", "audit only the clients whose name contains this `text`")
	bootstrapServers := flags.String("bootstrap-server", "", "read the release and the settings of the cluster at `HOST:PORT`, with read requests only")
	commandConfig := flags.String("command-config", "", "a properties `file` with the TLS and SASL settings for --bootstrap-server")
	hasStories := flags.Bool("stories", false, "print the story of each violation, and not only its file")
	expect := flags.StringArray("expect", nil, "the `guarantees` to search for (default: all that apply)")
	accept := addAcceptFlag(cmd)
	flags.IntVar(&options.Runs, "runs", audit.DefaultRuns, "the number of runs without a violation that a guarantee needs to pass")
	flags.Uint64Var(&options.Seed, "seed", 1, "the seed of the whole audit")
	flags.IntVar(&options.Workers, "workers", 0, workersUsage)
	for flag, choices := range map[string][]string{"app": audit.Apps(), "client": audit.Clients()} {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}

	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if len(files) == 0 && *bootstrapServers == "" {
			return errors.New("audit needs at least 1 FILE argument, or --bootstrap-server")
		}
		if *commandConfig != "" && *bootstrapServers == "" {
			return errors.New("--command-config needs --bootstrap-server")
		}
		if options.Runs < 1 || options.Runs > txnsim.MaxRuns {
			return fmt.Errorf("--runs must be from 1 to %d, got %d", txnsim.MaxRuns, options.Runs)
		}
		if err := validateWorkers(cmd, options.Workers); err != nil {
			return err
		}
		for _, guarantee := range *expect {
			options.Expect = append(options.Expect, txnsim.Guarantee(guarantee))
		}
		accepted, err := mergeAccepted(nil, *accept)
		if err != nil {
			return err
		}
		options.Accept = accepted
		if *bootstrapServers != "" {
			options.Cluster, err = audit.DescribeCluster(cmd.Context(), *bootstrapServers, *commandConfig, options.Topic)
			if err != nil {
				return err
			}
		}
		bar := newProgressBar(cmd, -1, "runs")
		options.Progress = func(runs int) { _ = bar.Set(runs) }
		auditor, err := audit.Load(files, options)
		if err != nil {
			return err
		}
		report := auditor.Run(cmd.Context())
		_ = bar.Finish()
		if err := report.Save(*outputDirectory); err != nil {
			defer cmd.PrintErrln("txnsim: a counterexample was not saved:", err)
		}
		var result fmt.Stringer = report
		if *hasStories {
			result = reportWithStories{report}
		}
		if err := printResult(cmd.OutOrStdout(), result, *asJSON); err != nil {
			return err
		}
		return convertVerdictToExitStatus(report.Verdict)
	}
	return cmd
}

// reportWithStories prints the stories that audit.Report.String omits.
type reportWithStories struct{ *audit.Report }

func (r reportWithStories) String() string { return r.FormatWithStories() }
