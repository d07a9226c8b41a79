package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
)

// selectClient sets s.client to the library called name or, if name is empty,
// infers it from the keys that only one library has.
func (s *setup) selectClient(input *source.Input, name string) (err error) {
	if application := s.application; application.Client != "" {
		s.client, err = clients.FindByName(application.Client)
		s.clientReason = fmt.Sprintf("%s at %v", application.Framework, application.Location)
		if name != "" && !strings.EqualFold(name, s.client.Name) && !strings.EqualFold(name, s.client.Library()) {
			return fmt.Errorf("%v: %s has the %s client, so --client %s does not apply", application.Location, application.Framework, s.client.Library(), name)
		}
		return err
	}
	return s.inferClient(input, name)
}

// inferClient is selectClient for the client of input.Settings.
func (s *setup) inferClient(input *source.Input, name string) (err error) {
	evidence := map[string]source.Setting{} // by the text that describes it
	findEvidence := func(matchesKey func(catalog.Key) bool) (reason string) {
		for _, setting := range input.Settings {
			// Skip a key without a dot, such as partitioner, which any program may have, and never cite the line of a password.
			k, ok := catalog.FindKey(setting.Name(), false)
			isClientKey := ok && !setting.IgnoredByComponent && catalog.RoleOf(setting.Key)&catalog.Clients != 0
			isCitable := strings.Contains(k.Name, ".") && !strings.Contains(k.Name, "password")
			if isClientKey && isCitable && matchesKey(k) {
				reason = fmt.Sprintf("%s at %v", k.Name, setting.Location)
				evidence[reason] = setting
				return reason
			}
		}
		return ""
	}
	isJavaKey := func(k catalog.Key) bool { return k.Java&catalog.Clients != 0 }
	var (
		javaOnly          = findEvidence(func(k catalog.Key) bool { return isJavaKey(k) && k.Librdkafka == 0 })
		scalaOnly         = findEvidence(func(k catalog.Key) bool { return k.Scala == catalog.Producer && k.Librdkafka == 0 })
		scala             = findEvidence(func(k catalog.Key) bool { return k.Scala != 0 && k.Librdkafka == 0 })
		librdkafkaOnly    = findEvidence(func(k catalog.Key) bool { return k.Librdkafka != 0 && !isJavaKey(k) && k.Scala == 0 })
		librdkafkaOrScala = findEvidence(func(k catalog.Key) bool { return k.Librdkafka != 0 && !isJavaKey(k) })
		sarama            = findEvidence(func(k catalog.Key) bool { return k.Sarama != 0 })
		serdes            = findEvidence(func(k catalog.Key) bool { return isJavaKey(k) && strings.HasSuffix(k.Name, "serializer") })
		dotNet            string
	)
	for _, setting := range input.Settings {
		isClientKey := !setting.IgnoredByComponent && catalog.RoleOf(setting.Key)&catalog.Clients != 0
		if dotNet == "" && setting.IsDotNet && isClientKey {
			dotNet = ".NET's spelling at " + fmt.Sprint(setting.Location)
			evidence[dotNet] = setting
		}
	}
	spring := ""
	if input.Spring.File != "" {
		spring = "Spring Boot at " + input.Spring.String()
		index := slices.IndexFunc(input.Settings, func(setting source.Setting) bool { return setting.Location == input.Spring })
		evidence[spring] = source.Setting{Location: input.Spring}
		if index >= 0 {
			evidence[spring] = input.Settings[index]
		}
	}
	if name == "" {
		if err := checkSingleClient(evidence, cmp.Or(spring, serdes, javaOnly), cmp.Or(librdkafkaOnly, dotNet), sarama); err != nil {
			return err
		}
	}
	switch {
	case name != "":
		s.client, err = clients.FindByName(name)
	case input.Spring.File != "":
		s.client, s.clientReason = clients.Spring, "see "+input.Spring.String()
	case sarama != "":
		s.client, s.clientReason = clients.Sarama, sarama
	case dotNet != "" || librdkafkaOnly != "" && serdes == "":
		s.client, s.clientReason = clients.Librdkafka, cmp.Or(librdkafkaOnly, dotNet)
	case librdkafkaOrScala != "" && javaOnly+scala == "":
		s.client, s.clientReason = clients.Librdkafka, librdkafkaOrScala
	case input.BrokerList.File != "" && serdes+scala+javaOnly == "":
		return fmt.Errorf("%v: Java's client has no key \"brokers\": KafkaJS and kafka-go have one. "+
			"Name the client with --client, or give the effective settings under Kafka's keys in a properties file", input.BrokerList)
	default:
		s.client, s.clientReason = clients.Java, cmp.Or(serdes, scala, javaOnly, "assumed; --client changes it")
	}
	hasCurrentKeys := slices.ContainsFunc(input.Settings, func(setting source.Setting) bool {
		return setting.Key == "producer.bootstrap.servers" || setting.Key == clients.Acks
	})
	if s.client == clients.Java && scalaOnly != "" && !hasCurrentKeys {
		s.client = clients.OldJava
		s.assumptions = append(s.assumptions, "The producer is the one that Kafka 2.0 removed, with its defaults: acks=0, 3 retries and no idempotence.")
	}
	return err
}

// checkSingleClient rejects files or services for different client libraries, since one would get the other's defaults.
// Each of reasons is empty or a key of evidence, and is for a different library.
func checkSingleClient(evidence map[string]source.Setting, reasons ...string) error {
	reasons = slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" })
	for i := 1; i < len(reasons); i++ {
		first, other := evidence[reasons[0]], evidence[reasons[i]]
		if first.File != other.File || first.Instance != other.Instance {
			return fmt.Errorf("the files configure different client libraries (%s; %s): audit them separately, or choose with --client", reasons[0], reasons[i])
		}
	}
	return nil
}
