package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/txnsim/txnsim/internal/reportjson"
)

// SavedReport is the JSON report of a search, as read from a file.
type SavedReport struct {
	reportjson.Report
	Path string
	// Shard and DigestValue are the parsed Campaign.Shard and Digest.
	Shard       Shard
	DigestValue uint64
}

// maxReportBytes bounds the input that is read. Valid reports are much smaller.
const maxReportBytes = 16 << 20

func readReport(path string) (*SavedReport, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := &SavedReport{Path: path}
	if err := s.decodeReport(file); err != nil {
		return nil, fmt.Errorf("%s is not a JSON search report: %w", path, err)
	}
	return s, nil
}

func (s *SavedReport) decodeReport(r io.Reader) error {
	// A shell on Windows writes redirected output as UTF-16.
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(r, maxReportBytes), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &s.Report); err != nil {
		return err
	}
	if s.Format > reportjson.Format {
		return fmt.Errorf("format: expected at most %d, got %d", reportjson.Format, s.Format)
	}
	if s.Campaign == nil {
		return errors.New(`the "campaign" field is missing`)
	}
	if s.Campaign.Shard != "" {
		s.Shard, err = ParseShard(s.Campaign.Shard)
		if err != nil {
			return err
		}
	}
	s.DigestValue, err = strconv.ParseUint(s.Digest, 16, 64)
	return err
}

// describeMismatch returns the empty string if s and other belong to the same campaign.
func (s *SavedReport) describeMismatch(other *SavedReport) string {
	a, b := s.Campaign, other.Campaign
	switch {
	case a.Scenario != b.Scenario:
		return "campaign.scenario differs in its protocol, settings or guarantees"
	case a.Version != b.Version:
		return fmt.Sprintf("txnsim version is %q, expected %q", a.Version, b.Version)
	case s.Seed != other.Seed:
		return fmt.Sprintf("seed is %d, expected %d", s.Seed, other.Seed)
	case a.Planned != b.Planned:
		return fmt.Sprintf("campaign.planned_runs is %d, expected %d", a.Planned, b.Planned)
	case s.Shard.Count != other.Shard.Count:
		return fmt.Sprintf("shard count is %d, expected %d", max(s.Shard.Count, 1), max(other.Shard.Count, 1))
	}
	return ""
}

// ReadCheckpoint reads the report at path. It returns an error unless the report has no
// violation and belongs to the given seed, shard and campaign.
func ReadCheckpoint(path string, seed uint64, shard Shard, expected *reportjson.Campaign) (*SavedReport, error) {
	saved, err := readReport(path)
	if err != nil {
		return nil, err
	}
	mismatch := saved.describeMismatch(&SavedReport{Shard: shard, Report: reportjson.Report{Seed: seed, Campaign: expected}})
	switch {
	case mismatch != "":
		return nil, fmt.Errorf("%s: %s", path, mismatch)
	case saved.Shard.String() != shard.String():
		return nil, fmt.Errorf("%s: expected shard %q, got %q", path, shard, saved.Shard)
	case saved.Counterexample != nil:
		return nil, fmt.Errorf("cannot resume from %s: the report already has a counterexample", path)
	}
	return saved, nil
}

// FindFirstViolation returns the shard whose violation has the lowest run index, or nil.
func FindFirstViolation(shards []*SavedReport) *SavedReport {
	var first *SavedReport
	for _, shard := range shards {
		if shard.Campaign.Counterexample != "" && (first == nil || shard.Campaign.Next < first.Campaign.Next) {
			first = shard
		}
	}
	return first
}

// ReadShards reads the reports at paths. Its error lists every mismatched, repeated, unfinished or missing shard.
func ReadShards(paths []string) ([]*SavedReport, error) {
	var shards []*SavedReport
	var problems []error
	byName := map[string]*SavedReport{}
	for _, path := range paths {
		s, err := readReport(path)
		switch {
		case err != nil:
			problems = append(problems, err)
		case len(shards) > 0 && s.describeMismatch(shards[0]) != "":
			problems = append(problems, fmt.Errorf("%s: %s (compared with %s)", path, s.describeMismatch(shards[0]), shards[0].Path))
		case byName[s.Shard.String()] != nil:
			problems = append(problems, fmt.Errorf("shard %v is repeated, in %s and %s", s.Shard, byName[s.Shard.String()].Path, path))
		default:
			shards = append(shards, s)
			byName[s.Shard.String()] = s
			if !s.Campaign.Finished {
				problems = append(problems, fmt.Errorf("shard %v in %s is unfinished: repeat its command to resume it", s.Shard, path))
			}
		}
	}
	if len(shards) == 0 {
		return nil, errors.Join(append(problems, fmt.Errorf("no valid shard report to merge in paths=%q", paths))...)
	}
	for i := range shards[0].Shard.Count {
		if name := (Shard{i + 1, shards[0].Shard.Count}).String(); byName[name] == nil {
			problems = append(problems, fmt.Errorf("shard %s is missing", name))
		}
	}
	return shards, errors.Join(problems...)
}
