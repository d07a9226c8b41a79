package audit

import (
	"encoding/json"
	"fmt"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/reportjson"
)

// reportFormat is the version of an audit's JSON.
const reportFormat = 1

type findingJSON struct {
	Guarantee      txnsim.Guarantee           `json:"guarantee"`
	Counterexample *reportjson.Counterexample `json:"counterexample"`
	Fix            *Fix                       `json:"fix"`
	Defects        []string                   `json:"defects,omitempty"`
}

type defectJSON struct {
	Name           string                     `json:"name"`
	Guarantees     []txnsim.Guarantee         `json:"guarantees"`
	Counterexample *reportjson.Counterexample `json:"counterexample"`
}

func convertCounterexample(c *txnsim.Counterexample) *reportjson.Counterexample {
	converted := reportjson.NewCounterexample(c.File, c.Page, len(c.Result.Schedule.Faults), c.Story)
	converted.SetDefect(c.Defect, c.Library())
	if c.Defect != nil {
		converted.DefectDetails.Workaround = findWorkaround(c)
	}
	return converted
}

// MarshalJSON implements json.Marshaler.
func (r *Report) MarshalJSON() ([]byte, error) {
	guarantees := map[txnsim.Guarantee]txnsim.Verdict{}
	anomalies := []reportjson.Anomaly{}
	violations := []findingJSON{}
	var first *reportjson.Counterexample
	for _, f := range r.Findings {
		guarantees[f.Guarantee] = f.Verdict
		if c := f.Counterexample; c != nil {
			anomalies = append(anomalies, reportjson.Anomaly{Kind: c.Anomaly.Kind, Guarantee: f.Guarantee, Text: c.Anomaly.Text})
			violations = append(violations, findingJSON{f.Guarantee, convertCounterexample(c), f.Fix, f.Defects})
			first = violations[0].Counterexample
		}
	}
	defects := []defectJSON{}
	for _, f := range r.Defects {
		defects = append(defects, defectJSON{f.Defect.Name, f.Guarantees, convertCounterexample(f.Counterexample)})
	}
	return json.Marshal(struct {
		Format         int                                 `json:"format"`
		Verdict        txnsim.Verdict                      `json:"verdict"`
		Guarantees     map[txnsim.Guarantee]txnsim.Verdict `json:"guarantees"`
		Anomalies      []reportjson.Anomaly                `json:"anomalies"`
		Counterexample *reportjson.Counterexample          `json:"counterexample,omitempty"`
		Violations     []findingJSON                       `json:"violations"`
		Defects        []defectJSON                        `json:"defects"`
		Unreached      []string                            `json:"unreached_defects"`
		KafkaVersion   string                              `json:"kafka_version"`
		KafkaClient    string                              `json:"kafka_client"`
		Accepted       []string                            `json:"accepted_defects"`
		NonDefault     txnsim.Settings                     `json:"non_default_settings"`
		Application    map[string]txnsim.Settings          `json:"application_settings,omitempty"`
		FailedSends    int64                               `json:"failed_sends"`
		Doubts         []string                            `json:"doubts,omitempty"`
		Interrupted    bool                                `json:"interrupted,omitempty"`
		Client         string                              `json:"client"`
		Apps           []string                            `json:"apps"`
		Assumptions    []string                            `json:"assumptions"`
		Notes          []string                            `json:"notes"`
		NotModelled    []string                            `json:"not_modelled"`
		Settings       map[string]Setting                  `json:"settings"`
		Faults         string                              `json:"faults"`
		Seed           uint64                              `json:"seed"`
		RunsEach       int                                 `json:"runs_each"`
		Runs           int                                 `json:"runs"`
		Digest         string                              `json:"digest"`
		Reached        map[txnsim.Case]int                 `json:"reached"`
		Stats          reportjson.Stats                    `json:"stats"`
		Name           string                              `json:"name,omitempty"`
		Parts          []*Report                           `json:"clients,omitempty"`
	}{
		reportFormat, r.Verdict, guarantees, anomalies, first, violations,
		defects, append([]string{}, r.UnreachedDefects...), r.KafkaVersion, r.library.Name, r.AcceptedDefects,
		r.NonDefaultSettings, r.ApplicationSettings, r.FailedSends,
		r.Doubts, r.Interrupted, r.Client, r.Apps,
		r.Assumptions, append([]string{}, r.Notes...), append([]string{}, r.NotModelled...), r.Settings,
		r.Budget, r.Seed, r.RunsEach, r.Runs, fmt.Sprintf("%016x", r.Digest), r.Reached,
		reportjson.NewStats(r.Stats, r.Wall), r.Name, r.Parts,
	})
}
