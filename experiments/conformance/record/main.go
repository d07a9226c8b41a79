// Record runs the conformance suite against real Apache Kafka and saves its
// responses, or compares them with the saved recordings.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/txnsim/txnsim/experiments/conformance"
)

type options struct {
	recordingDirectory string
	check              bool
	targets, suites    *regexp.Regexp
	sequenceCount      int
}

func main() {
	o := options{targets: new(regexp.Regexp), suites: new(regexp.Regexp)}
	flag.StringVar(&o.recordingDirectory, "dir", "experiments/conformance/recorded", "`directory` of the recordings")
	flag.BoolVar(&o.check, "check", false, "compare Kafka's responses with the recordings, and write nothing")
	flag.TextVar(o.targets, "target", regexp.MustCompile(""), "only the targets that match this `regexp`")
	flag.TextVar(o.suites, "suite", regexp.MustCompile(""), "only the suites that match this `regexp`: a script file, generated or client")
	flag.IntVar(&o.sequenceCount, "sequences", 1000, "generated sequences for each target")
	flag.Parse()
	log.SetFlags(log.Ltime)
	if err := recordTargets(o); err != nil {
		log.Fatal(err)
	}
}

func recordTargets(o options) error {
	if _, err := os.Stat(o.recordingDirectory); err != nil {
		return fmt.Errorf("run from the repository's root, or set -dir: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var errs []error
	matched := false
	for _, target := range conformance.ListTargets() {
		suites, err := o.selectSuites(target)
		if err != nil {
			return err
		}
		if len(suites) == 0 {
			continue
		}
		matched = true
		errs = append(errs, o.recordSuites(ctx, target, suites))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if !matched {
		return fmt.Errorf("no target and suite match -target=%q and -suite=%q", o.targets, o.suites)
	}
	return errors.Join(errs...)
}

func (o options) selectSuites(target conformance.Target) ([]conformance.Suite, error) {
	all, err := conformance.LoadSuites(target)
	if target.Variant == "" {
		all = append(all, conformance.GenerateSuite(target, o.sequenceCount), conformance.Suite{Name: conformance.Client})
	}
	var suites []conformance.Suite
	for _, suite := range all {
		if o.targets.MatchString(target.Name) && o.suites.MatchString(suite.Name) {
			suites = append(suites, suite)
		}
	}
	return suites, err
}
