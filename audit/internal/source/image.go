package source

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// LatestVersion is the value of kafka.version for an image whose tag is latest, or that has no tag.
const LatestVersion = "latest"

var (
	// brokerImage captures the namespace, the name, the tag and the digest.
	brokerImage = regexp.MustCompile(`(?:^|([^/]*)/)(kafka|kafka-native|cp-kafka|cp-server|confluent-local)(?::([^@/]*))?(@.*)?$`)
	// taggedRelease allows for a Scala version (2.13-3.9.1) or Strimzi's (0.45.0-kafka-3.9.0) before Kafka's.
	taggedRelease = regexp.MustCompile(`^(?:2\.1\d-|.*-kafka-)?v?(\d+)\.(\d+)(\.\d+)?`)
)

// getImageVersion returns the Kafka release in an image that brokerImage matches.
func getImageVersion(image string) (string, error) {
	match := brokerImage.FindStringSubmatch(image)
	if match == nil {
		return "", errors.New("the image does not name a Kafka release: add --set kafka.version=RELEASE")
	}
	namespace, name, tag, digest := match[1], match[2], strings.ToLower(match[3]), match[4]
	release := taggedRelease.FindStringSubmatch(tag)
	isLatest := tag == "" && digest == "" || strings.HasPrefix(tag, "latest") && release == nil
	if isLatest {
		return LatestVersion, nil
	}
	// Debezium tags its Kafka image with Debezium's version.
	if release == nil || namespace == "debezium" {
		return "", errors.New("the image's tag does not name a Kafka release: add --set kafka.version=RELEASE")
	}
	if strings.HasPrefix(name, "kafka") {
		return release[1] + "." + release[2] + release[3], nil
	}
	// Confluent Platform 7.x holds Kafka 3.x, and 8.x Kafka 4.x. Its patch levels are not Kafka's.
	major, _ := strconv.Atoi(release[1])
	return fmt.Sprintf("%d.%s", max(major-4, 0), release[2]), nil
}
