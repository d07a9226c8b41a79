package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
)

// loggedStreams is the blocks of one Kafka Streams application. Any of them may be nil.
type loggedStreams struct {
	applicationID string
	// clientPrefix starts the client.id of each of its clients.
	clientPrefix                string
	streams, producer, consumer *logBlock
}

// isStreamsClient reports whether block is a client of a stream thread.
func isStreamsClient(block *logBlock) bool {
	values := block.collectValues()
	return strings.Contains(values["clientid"], "StreamThread") || strings.Contains(values["partitionassignmentstrategy"], "StreamsPartitionAssignor")
}

// openStreams starts the application that block describes, and ends an earlier start of the same one.
func (l *logReader) openStreams(block *logBlock) error {
	values := block.collectValues()
	application := &loggedStreams{applicationID: values["applicationid"], clientPrefix: cmp.Or(values["clientid"], values["applicationid"]), streams: block}
	index := slices.IndexFunc(l.streams, func(other *loggedStreams) bool { return other.applicationID == application.applicationID })
	if index < 0 && len(l.streams) == MaxApplications {
		index = 0
	}
	l.streams = append(l.streams, application)
	if index < 0 {
		return nil
	}
	earlier := l.streams[index]
	l.streams = slices.Delete(l.streams, index, index+1)
	isRepetition := earlier.applicationID == application.applicationID && earlier.producer == nil && earlier.consumer == nil
	if isRepetition {
		return nil
	}
	return l.closeStreams(earlier)
}

// addStreamsClient adds block to the last application whose prefix its client.id has, or else to the last one.
func (l *logReader) addStreamsClient(block *logBlock) {
	if len(l.streams) == 0 {
		l.streams = append(l.streams, &loggedStreams{})
	}
	owner := l.streams[len(l.streams)-1]
	clientID := block.collectValues()["clientid"]
	for _, application := range l.streams {
		if strings.HasPrefix(clientID, application.clientPrefix+"-") {
			owner = application
		}
	}
	if block.class == "producer" {
		owner.producer = block
	} else if !block.hasNoGroup() && !strings.HasSuffix(clientID, "-restore-consumer") {
		owner.consumer = block
	}
}

// closeStreams adds the application that the blocks of s describe together.
func (l *logReader) closeStreams(s *loggedStreams) error {
	first := cmp.Or(s.streams, s.consumer, s.producer)
	if first == nil {
		return nil
	}
	a := &Application{Names: []string{"application"}, Location: first.location, Framework: "Kafka Streams", Client: clients.Java.Name, roles: both}
	if printableClient.MatchString(s.applicationID) {
		a.Names[0] += " " + s.applicationID
	}
	for i, block := range []*logBlock{s.producer, s.consumer} {
		role := clientRoles[i]
		if block == nil {
			a.Assumptions = append(a.Assumptions, "The log has no block for the "+role.Names()[0]+" of Kafka Streams: assumed its defaults.")
			block = &logBlock{location: first.location}
		}
		client := &Application{Settings: block.listSettings(role), roles: role}
		if len(block.entries) > 0 {
			_, _ = l.applyRules(client, logRules, block.collectValues()) // none of them rejects or skips a client
		}
		a.Settings = append(a.Settings, client.Settings...)
		a.Defaults = a.Defaults.With(client.Defaults)
	}
	if s.streams == nil { // only exactly-once processing has a transactional producer
		s.streams = &logBlock{class: "streams", location: first.location}
		if a.isTransactional() {
			s.streams.addEntry("processing.guarantee", "exactly_once_v2", first.location.Line)
		}
	}
	for _, e := range s.streams.entries {
		index := slices.IndexFunc(streamsFields, func(f field) bool { return f.name == e.key })
		if index >= 0 && e.value != "" && e.value != "-1" {
			setting := e.toEffectiveSetting(streamsFields[index].key, rankStatic)
			setting.resolve = streamsFields[index].convert
			a.Settings = append(a.Settings, setting)
		}
	}
	if _, err := l.applyRules(a, streamsRules, s.streams.collectValues()); err != nil {
		return err
	}
	return l.clients.addApplication(a)
}
