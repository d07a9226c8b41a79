package admin

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"software.sslmate.com/src/go-pkcs12"
)

const secret = "example-secret"

// mockBroker is one broker on loopback that requires TLS with a client certificate, and SASL/PLAIN.
type mockBroker struct {
	listener    net.Listener
	certificate tls.Certificate

	mutex    sync.Mutex
	requests map[string]bool
}

func startMockBroker(t *testing.T) *mockBroker {
	// httptest has a certificate for 127.0.0.1.
	server := httptest.NewTLSServer(nil)
	server.Close()
	b := &mockBroker{certificate: server.TLS.Certificates[0], requests: map[string]bool{}}
	var err error
	b.listener, err = tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: server.TLS.Certificates, ClientAuth: tls.RequireAnyClientCert})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.listener.Close() })
	go func() {
		for {
			conn, err := b.listener.Accept()
			if err != nil {
				return
			}
			go b.serveConnection(conn)
		}
	}()
	return b
}

func (b *mockBroker) serveConnection(conn net.Conn) {
	defer conn.Close()
	for {
		var size uint32
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		frame := make([]byte, size)
		if _, err := io.ReadFull(conn, frame); err != nil {
			return
		}
		key := kmsg.Key(binary.BigEndian.Uint16(frame))
		response := b.buildResponse(key, frame)
		response.SetVersion(int16(binary.BigEndian.Uint16(frame[2:])))
		// No response has a flexible header: only ApiVersions is used at a flexible version.
		body := response.AppendTo(slices.Clone(frame[4:8]))
		if _, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)); err != nil {
			return
		}
	}
}

// buildResponse describes a 4.1 cluster that was upgraded, and so has neither transaction protocol v2 nor eligible leader replicas.
func (b *mockBroker) buildResponse(key kmsg.Key, frame []byte) kmsg.Response {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.requests[key.Name()] = true
	address := b.listener.Addr().(*net.TCPAddr)
	switch key {
	case kmsg.ApiVersions:
		return &kmsg.ApiVersionsResponse{
			ApiKeys: []kmsg.ApiVersionsResponseApiKey{
				{ApiKey: 3, MaxVersion: 8}, {ApiKey: 17, MaxVersion: 1}, {ApiKey: 18, MaxVersion: 4}, {ApiKey: 32, MaxVersion: 3}, {ApiKey: 36, MaxVersion: 1},
			},
			SupportedFeatures: []kmsg.ApiVersionsResponseSupportedFeature{{Name: metadataVersion, MinVersion: 7, MaxVersion: 27}},
			FinalizedFeatures: []kmsg.ApiVersionsResponseFinalizedFeature{{Name: metadataVersion, MaxVersionLevel: 21}},
		}
	case kmsg.SASLAuthenticate:
		if bytes.HasSuffix(frame, []byte("\x00"+secret)) {
			return &kmsg.SASLAuthenticateResponse{}
		}
		return &kmsg.SASLAuthenticateResponse{ErrorCode: kerr.SaslAuthenticationFailed.Code, ErrorMessage: new("rejected " + string(frame))}
	case kmsg.Metadata:
		return &kmsg.MetadataResponse{
			Brokers: []kmsg.MetadataResponseBroker{{NodeID: 1, Host: address.IP.String(), Port: int32(address.Port)}},
			Topics:  []kmsg.MetadataResponseTopic{{Topic: new("orders"), Partitions: []kmsg.MetadataResponseTopicPartition{{Leader: 1, Replicas: []int32{1, 2}}}}},
		}
	case kmsg.DescribeConfigs:
		resource := kmsg.DescribeConfigsResponseResource{ResourceName: "1", Configs: []kmsg.DescribeConfigsResponseResourceConfig{{Name: "min.insync.replicas", Value: new("2")}}}
		if bytes.Contains(frame, []byte("orders")) {
			resource.ResourceName = "orders"
		}
		return &kmsg.DescribeConfigsResponse{Resources: []kmsg.DescribeConfigsResponseResource{resource}}
	default:
		return key.Response()
	}
}

// writeStores writes the broker's certificate and key to the current directory, in each format of store.
func (b *mockBroker) writeStores(t *testing.T) {
	requireNoError := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	leaf := b.certificate.Leaf
	key, err := x509.MarshalPKCS8PrivateKey(b.certificate.PrivateKey)
	requireNoError(err)
	requireNoError(os.WriteFile("store.pem", slices.Concat(pem.EncodeToMemory(newKeyBlock(key)), pem.EncodeToMemory(newCertificateBlock(leaf.Raw))), 0o600))
	encoded, err := pkcs12.Modern.Encode(b.certificate.PrivateKey, leaf, nil, secret)
	requireNoError(err)
	requireNoError(os.WriteFile("store.p12", encoded, 0o600))
	store := keystore.New()
	entry := keystore.PrivateKeyEntry{PrivateKey: key, CertificateChain: []keystore.Certificate{{Type: "X509", Content: leaf.Raw}}}
	requireNoError(store.SetPrivateKeyEntry("client", entry, []byte(secret)))
	var jks bytes.Buffer
	requireNoError(store.Store(&jks, []byte(secret)))
	requireNoError(os.WriteFile("store.jks", jks.Bytes(), 0o600))
}

func formatCommandConfig(store, password string) string {
	return "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n" +
		"sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\\n  username=\"auditor\" password=" + strconv.Quote(password) + ";\n" +
		"ssl.truststore.location=" + store + "\nssl.keystore.location=" + store + "\nssl.truststore.password=" + secret + "\nssl.keystore.password=" + secret + "\n"
}

func writeCommandConfig(t *testing.T, text string) string {
	const name = "admin.properties"
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestDescribeClusterSendsOnlyReadRequestsOverTLSAndSASL(t *testing.T) {
	t.Chdir(t.TempDir())
	b := startMockBroker(t)
	b.writeStores(t)
	for _, store := range []string{"store.pem", "store.p12", "store.jks"} {
		cluster, err := DescribeCluster(t.Context(), b.listener.Addr().String(), writeCommandConfig(t, formatCommandConfig(store, secret)), "orders")
		if err != nil {
			t.Fatalf("with %s: %v", store, err)
		}
		for key, expected := range map[string]string{
			"kafka.version": "4.1.0", "cluster.brokers": "2", "kafka.fix.transaction-v2": "false", "kafka.fix.eligible-leader-replicas": "false", "kafka.fix.keep-leader-epoch-on-shrink": "",
		} {
			if cluster.Settings[key] != expected {
				t.Errorf("%s = %q, expected %q", key, cluster.Settings[key], expected)
			}
		}
		if topic := cluster.Topics[0]; topic.ReplicaCount != 2 || topic.Configs["min.insync.replicas"] != "2" {
			t.Errorf("topic = %+v, expected 2 replicas and min.insync.replicas=2", topic)
		}
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for name := range b.requests {
		if !slices.Contains([]string{"ApiVersions", "SASLHandshake", "SASLAuthenticate", "Metadata", "DescribeConfigs"}, name) {
			t.Errorf("the broker received a %s request", name)
		}
	}
}

func TestErrorsHaveNoCredentials(t *testing.T) {
	t.Chdir(t.TempDir())
	b := startMockBroker(t)
	b.writeStores(t)
	valid := formatCommandConfig("store.p12", secret)
	for expected, text := range map[string]string{
		"SASL_AUTHENTICATION_FAILED":   formatCommandConfig("store.pem", "wrong-"+secret),
		"unknown authority":            valid + "ssl.truststore.location=\nssl.endpoint.identification.algorithm=",
		"password incorrect":           valid + "ssl.keystore.password=wrong-" + secret,
		"sasl.mechanism must be PLAIN": valid + "sasl.mechanism=GSSAPI",
		"security.protocol must be":    valid + "security.protocol=" + secret,
	} {
		_, err := DescribeCluster(t.Context(), b.listener.Addr().String(), writeCommandConfig(t, text), "orders")
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), secret) || strings.Contains(err.Error(), "auditor") {
			t.Errorf("error = %v, expected it to contain %q and no credential", err, expected)
		}
	}
}
