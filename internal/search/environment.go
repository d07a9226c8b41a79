package search

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/sim"
)

// The keys that an environment sets.
const (
	recordsKey    = "workload.records"
	batchSizeKey  = "workload.records.per.transaction"
	producersKey  = "workload.producers"
	consumersKey  = "workload.consumers"
	partitionsKey = "workload.partitions"
	processingKey = "workload.processing.ms"
	callDelayKey  = "workload.call.delay.ms"
	intervalKey   = "workload.interval.ms"
)

// environmentBuilder collects values for the keys that config leaves unset.
type environmentBuilder struct {
	config   *config.Config
	settings config.Settings
}

// resolveSetting returns the effective value of key: configured if the user has set it, and otherwise value.
func (b *environmentBuilder) resolveSetting(key string, configured, value int) int {
	if b.config.IsSet(key) {
		return configured
	}
	if value != configured {
		b.settings[key] = strconv.Itoa(value)
	}
	return value
}

// workloadShape is a workload, with its total duration in place of the interval between batches.
type workloadShape struct {
	recordCount, batchSize                       int
	producerCount, consumerCount, partitionCount int
	duration, processingTime, callDelay          time.Duration
}

// toEnvironment returns the settings of the shape that cfg leaves unset.
func (s workloadShape) toEnvironment(cfg *config.Config) config.Settings {
	b := environmentBuilder{config: cfg, settings: config.Settings{}}
	workload := &cfg.Workload
	recordCount := b.resolveSetting(recordsKey, workload.Records, s.recordCount)
	batchSize := b.resolveSetting(batchSizeKey, workload.RecordsPerTransaction, s.batchSize)
	producerCount := b.resolveSetting(producersKey, workload.Producers, s.producerCount)
	b.resolveSetting(consumersKey, workload.Consumers, s.consumerCount)
	b.resolveSetting(partitionsKey, workload.Partitions, s.partitionCount)
	interval := s.duration / time.Duration(max(1, recordCount/batchSize/producerCount))
	if workload.StallTimeout > 0 { // a longer interval would count as a stall
		interval = min(interval, workload.Interval)
	}
	b.resolveSetting(intervalKey, int(workload.Interval.Milliseconds()), roundToOneDigit(int(interval.Milliseconds())))
	if !cfg.IsSet(intervalKey) && !cfg.IsSet(batchSizeKey) && batchSize > 1 { // otherwise the scenario determines the record rate
		b.resolveSetting(processingKey, 0, int(s.processingTime.Milliseconds()))
	}
	if !cfg.IsSet(recordsKey) { // with many records, the delays could add up to a timeout
		b.resolveSetting(callDelayKey, 0, int(s.callDelay.Milliseconds()))
	}
	return b.settings
}

func roundToOneDigit(n int) int {
	unit := 1
	for n/unit >= 10 {
		unit *= 10
	}
	return n / unit * unit
}

// maxBatchCount is the number of batches after which the workload of a run ends, even if its faults have not.
const maxBatchCount = 24

// drawEnvironment returns a small and usually slow workload. Its runs have few events, most faults affect
// the partition that has the records, and it is still producing when timeouts expire.
func drawEnvironment(cfg *config.Config, r *sim.Rand) config.Settings {
	batchSize := chooseOne(r, []int{1, 2, 2, 3, 4})
	return workloadShape{
		recordCount:    batchSize * maxBatchCount,
		batchSize:      batchSize,
		producerCount:  chooseOne(r, []int{1, 1, 1, 2}),
		consumerCount:  chooseOne(r, []int{1, 2, 2, 2}),
		partitionCount: chooseOne(r, []int{1, 1, 2, 2, 3}),
		duration:       chooseOne(r, []time.Duration{12 * time.Second, time.Minute, 150 * time.Second, 150 * time.Second, 400 * time.Second, 800 * time.Second}),
		processingTime: chooseOne(r, []time.Duration{0, 0, 20 * time.Millisecond, 200 * time.Millisecond}),
		callDelay:      chooseOne(r, []time.Duration{0, 0, 0, 5 * time.Millisecond}),
	}.toEnvironment(cfg)
}

// extendWorkload returns environment with maxBatchCount further batches.
func extendWorkload(cfg *config.Config, environment config.Settings) config.Settings {
	variant, err := cfg.WithEnvironment(environment)
	if err != nil || cfg.IsSet(recordsKey) {
		return environment
	}
	return withRecordCount(environment, min(variant.Workload.Records+maxBatchCount*variant.Workload.RecordsPerTransaction, config.MaxRecords))
}

func withRecordCount(environment config.Settings, recordCount int) config.Settings {
	return environment.With(config.Settings{recordsKey: strconv.Itoa(recordCount)})
}
