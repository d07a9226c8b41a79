package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/model/config"
)

// selectTopic drops the settings of every topic but name. If name is empty,
// it keeps the topic with the lowest guaranteed replica count.
func (s *setup) selectTopic(settings []source.Setting, name string) ([]source.Setting, error) {
	var names []string
	values := map[string]config.Settings{"": {}}
	for _, setting := range settings {
		if values[setting.Topic] == nil {
			names = append(names, setting.Topic)
			values[setting.Topic] = config.Settings{}
		}
		if slices.Contains([]string{replicasKey, defaultRFKey, topicMinISRKey, minISRKey, topicUncleanKey, brokerUncleanKey, "broker."}, setting.Key) {
			value, err := setting.ResolveValue()
			if err != nil {
				value = "0" // so that this topic is selected, and applySetting reports the error
			}
			values[setting.Topic][setting.Key] = value
		}
	}
	switch {
	case name != "" && len(names) == 0:
		return nil, fmt.Errorf("there is no topic %q, nor any other, in the files", name)
	case name != "" && !slices.Contains(names, name):
		return nil, fmt.Errorf("there is no topic %q in the files; the nearest is %q", name, suggest.FindNearest(name, names))
	case name == "" && len(names) > 1:
		cluster := values[""]
		defaultMinISR := "2"
		if _, described := cluster["broker."]; described {
			defaultMinISR = "1"
		}
		scoreDurability := func(topic string) int {
			t := values[topic]
			replicas, _ := strconv.Atoi(cmp.Or(t[replicasKey], cluster[defaultRFKey], "3"))
			if replicas == -1 && defaultMinISR == "1" { // the default of a cluster that is described
				replicas, _ = strconv.Atoi(cmp.Or(cluster[defaultRFKey], "1"))
			} else if replicas == -1 {
				replicas = 3
			}
			minISR, _ := strconv.Atoi(cmp.Or(t[topicMinISRKey], cluster[minISRKey], defaultMinISR))
			if strings.EqualFold(cmp.Or(t[topicUncleanKey], cluster[brokerUncleanKey]), "true") {
				minISR = 1
			}
			return min(replicas, minISR)*config.MaxBrokers + replicas
		}
		name = slices.MinFunc(names, func(a, b string) int { return scoreDurability(a) - scoreDurability(b) })
		s.assumptions = append(s.assumptions, fmt.Sprintf("Of %d topics, %.100q is audited, which has the lowest guaranteed replica count (--topic chooses).", len(names), name))
	case name == "":
		return settings, nil
	}
	return slices.DeleteFunc(slices.Clone(settings), func(setting source.Setting) bool { return setting.Topic != "" && setting.Topic != name }), nil
}
