package admin

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/txnsim/txnsim/audit/internal/syntax"
)

// securityConfig is the content of a --command-config file, with the keys of the Java client or of librdkafka.
// The options of sasl.jaas.config are under sasl.username and sasl.password.
type securityConfig map[string]string

var jaasOption = regexp.MustCompile(`(username|password|tokenauth)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s;]+))`)

// readSecurityConfig parses the properties file called name. An empty name gives the settings for plaintext.
func readSecurityConfig(name string) (securityConfig, error) {
	c := securityConfig{}
	if name == "" {
		return c, nil
	}
	f, err := syntax.ReadFormat(name, syntax.Properties)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Concat(f.Documents...) {
		c[strings.ToLower(p.Key())] = strings.TrimSpace(p.Value)
	}
	for _, m := range jaasOption.FindAllStringSubmatch(c["sasl.jaas.config"], -1) {
		c["sasl."+m[1]] = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(m[2]) + m[3] + m[4]
	}
	return c, nil
}

// redactError returns the text of err without the credentials, which a broker may quote.
func (c securityConfig) redactError(err error) error {
	text := err.Error()
	for _, key := range []string{"sasl.password", "ssl.key.password", "ssl.keystore.password", "ssl.truststore.password", "sasl.username"} {
		if c[key] != "" {
			text = strings.ReplaceAll(text, c[key], "[hidden]")
		}
	}
	return errors.New(text)
}

// buildOptions returns the client's options for security.protocol.
func (c securityConfig) buildOptions() (options []kgo.Opt, err error) {
	protocol := strings.ToUpper(cmp.Or(c["security.protocol"], "PLAINTEXT"))
	if !slices.Contains([]string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}, protocol) {
		return nil, errors.New("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")
	}
	if strings.HasSuffix(protocol, "SSL") {
		tlsConfig, err := c.buildTLSConfig()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(tlsConfig))
	}
	if strings.HasPrefix(protocol, "SASL") {
		mechanism, err := c.buildMechanism()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return options, nil
}

func (c securityConfig) buildMechanism() (sasl.Mechanism, error) {
	credentials := scram.Auth{User: c["sasl.username"], Pass: c["sasl.password"], IsToken: c["sasl.tokenauth"] == "true"}
	mechanisms := map[string]sasl.Mechanism{
		"PLAIN":         plain.Auth{User: credentials.User, Pass: credentials.Pass}.AsMechanism(),
		"SCRAM-SHA-256": credentials.AsSha256Mechanism(),
		"SCRAM-SHA-512": credentials.AsSha512Mechanism(),
	}
	mechanism := mechanisms[strings.ToUpper(cmp.Or(c["sasl.mechanism"], c["sasl.mechanisms"]))]
	if mechanism == nil {
		return nil, errors.New("sasl.mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512: with GSSAPI, OAUTHBEARER or AWS_MSK_IAM, " +
			"audit the output of kafka-topics.sh --describe and kafka-configs.sh --describe --all")
	}
	if credentials.User == "" || credentials.Pass == "" {
		return nil, errors.New("sasl.jaas.config, or sasl.username and sasl.password, must give a username and a password")
	}
	return mechanism, nil
}

func (c securityConfig) buildTLSConfig() (*tls.Config, error) {
	tlsConfig := &tls.Config{MinVersion: tls.VersionTLS12}
	trusted, err := c.readStore("ssl.truststore", "ssl.truststore.certificates", "ssl.ca.pem", "ssl.truststore.location", "ssl.ca.location")
	if err != nil {
		return nil, err
	}
	if trusted != nil {
		tlsConfig.RootCAs = x509.NewCertPool()
		if !tlsConfig.RootCAs.AppendCertsFromPEM(trusted) {
			return nil, errors.New("ssl.truststore has no certificate")
		}
	}
	identity, err := c.readStore("ssl.keystore", "ssl.keystore.certificate.chain", "ssl.keystore.key", "ssl.keystore.location", "ssl.certificate.location", "ssl.key.location")
	if err != nil {
		return nil, err
	}
	if identity != nil {
		certificate, err := tls.X509KeyPair(identity, identity)
		if err != nil {
			return nil, fmt.Errorf("ssl.keystore must have a certificate and its key, which in PEM must not be encrypted: %w", err)
		}
		tlsConfig.Certificates = []tls.Certificate{certificate}
	}
	algorithm, isSet := c["ssl.endpoint.identification.algorithm"]
	if isSet && (algorithm == "" || algorithm == "none") {
		// As in Kafka's clients, this skips only the host name: the chain is still verified.
		tlsConfig.InsecureSkipVerify = true
		tlsConfig.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, tlsConfig.RootCAs) }
	}
	return tlsConfig, nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
	return err
}

var (
	// pemBoundary matches the lines that a continuation in a properties file joins to the base64 text.
	pemBoundary = regexp.MustCompile(`\s*(-----(BEGIN|END) [A-Z ]+-----)\s*`)
	jksMagic    = []byte{0xfe, 0xed, 0xfe, 0xed}
)

// readStore returns, as PEM, the certificates and the key that keys give for store, inline or as files. It is nil if none of keys is set.
func (c securityConfig) readStore(store string, keys ...string) (blocks []byte, err error) {
	for _, key := range keys {
		if c[key] == "" {
			continue
		}
		content := []byte(pemBoundary.ReplaceAllString(c[key], "\n$1\n"))
		if strings.HasSuffix(key, ".location") {
			content, err = os.ReadFile(c[key])
		}
		if err == nil {
			content, err = convertToPEM(content, c[store+".password"], cmp.Or(c["ssl.key.password"], c[store+".password"]))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		blocks = append(append(blocks, content...), '\n')
	}
	return blocks, nil
}

// convertToPEM converts a store in PEM, JKS or PKCS #12 to PEM. It detects the format from content.
func convertToPEM(content []byte, storePassword, keyPassword string) ([]byte, error) {
	if bytes.Contains(content, []byte("-----BEGIN ")) {
		return content, nil
	}
	decode := decodePKCS12
	if bytes.HasPrefix(content, jksMagic) {
		decode = decodeJKS
	}
	blocks, err := decode(content, storePassword, keyPassword)
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(block)...)
	}
	return text, err
}

func newCertificateBlock(der []byte) *pem.Block { return &pem.Block{Type: "CERTIFICATE", Bytes: der} }

func newKeyBlock(der []byte) *pem.Block { return &pem.Block{Type: "PRIVATE KEY", Bytes: der} }

func decodePKCS12(content []byte, password, _ string) (blocks []*pem.Block, err error) {
	certificates, err := pkcs12.DecodeTrustStore(content, password)
	if err != nil {
		key, leaf, chain, err := pkcs12.DecodeChain(content, password)
		if err != nil {
			return nil, err
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, newKeyBlock(der))
		certificates = append([]*x509.Certificate{leaf}, chain...)
	}
	for _, certificate := range certificates {
		blocks = append(blocks, newCertificateBlock(certificate.Raw))
	}
	return blocks, nil
}

// decodeJKS returns each key with its chain, and then the trusted certificates.
func decodeJKS(content []byte, storePassword, keyPassword string) (blocks []*pem.Block, err error) {
	store := keystore.New(keystore.WithOrderedAliases())
	if err := store.Load(bytes.NewReader(content), []byte(storePassword)); err != nil {
		return nil, err
	}
	var trusted []*pem.Block
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			trusted = append(trusted, newCertificateBlock(entry.Certificate.Content))
			continue
		}
		entry, err := store.GetPrivateKeyEntry(alias, []byte(keyPassword))
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, newKeyBlock(entry.PrivateKey))
		for _, certificate := range entry.CertificateChain {
			blocks = append(blocks, newCertificateBlock(certificate.Content))
		}
	}
	return append(blocks, trusted...), nil
}
