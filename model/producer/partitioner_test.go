package producer

import "testing"

// TestMurmur2MatchesKafka compares with the values that Kafka's Utils.murmur2 returns.
func TestMurmur2MatchesKafka(t *testing.T) {
	for key, expected := range map[string]int32{"21": -973932308, "foobar": -790332482, "abc": 479470107, "a-little-bit-long-string": -985981536} {
		if actual := int32(hashMurmur2(key)); actual != expected {
			t.Errorf("murmur2(%q) = %d, expected %d", key, actual, expected)
		}
	}
}
