package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

// service is a service of a Compose project, merged from all its files, or a container of a Kubernetes pod.
type service struct {
	name        string
	image       entry
	replicas    string
	environment []entry

	location Location
	// commands holds the command and the entrypoint.
	commands             []entry
	commandMentionsKafka bool
	// mounts holds the volumes and configs.
	mounts []entry
	// unreadSource is an extends or a missing env_file, and unreadReason the error if the service uses Kafka.
	unreadSource entry
	unreadReason string
	extendsKafka bool
	profile      Location

	// isVariableMap is set for a ConfigMap or a Secret whose containers are not given.
	isVariableMap, isInitContainer bool
	// isEphemeral is set if the pod has no persistent volume.
	isEphemeral bool
}

func isCompose(d syntax.Document) bool {
	return slices.ContainsFunc(d.SelectSubtree("services"), func(p syntax.Pair) bool {
		return len(p.Path) > 1 && slices.Contains([]string{"image", "build", "environment", "env_file"}, strings.ToLower(p.Path[1]))
	})
}

// readComposeFile merges the services of the document d, from the file called name, into r.services.
func (r *reader) readComposeFile(name string, d syntax.Document) error {
	readRelativeEnv := func(file string) ([]entry, error) {
		if !filepath.IsAbs(file) {
			file = filepath.Join(filepath.Dir(name), file)
		}
		f, err := syntax.ReadFormat(file, syntax.Env)
		if err != nil {
			return nil, err
		}
		return listEntries(f, f.Documents[0]), nil
	}
	dotEnv, err := readRelativeEnv(".env") // Compose reads it implicitly
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.variables.defineVariables(slices.DeleteFunc(dotEnv, func(e entry) bool { return r.variables[catalog.NormalizeName(e.key)] != "" }))

	r.checkComposeSources(name, d)

	var s *service
	for _, p := range d.SelectSubtree("services") {
		if len(p.Path) < 2 {
			continue
		}
		if s == nil || s.name != p.Path[0] {
			s = r.getOrAddService(p.Path[0])
		}
		e := entry{key: p.Path[len(p.Path)-1], value: p.Value, Location: Location{name, p.Line}, format: syntax.Env, separator: ": ", owner: s.name}
		e.isBlockScalar = p.IsBlockScalar
		s.location = cmp.Or(s.location, e.Location)
		if p.IsNull && len(p.Path) == 2 {
			continue
		}
		field := strings.ToLower(p.Path[1])
		switch {
		case field == "command" || field == "entrypoint":
			e.key = field
			s.addCommand(e)
		case field == "volumes" || field == "configs":
			s.mounts = append(s.mounts, e)
		case field == "profiles":
			s.profile = e.Location
		case field == "extends":
			s.unreadSource = e
			s.unreadReason = "the audit does not follow extends: give the output of `docker compose config` instead"
			s.extendsKafka = s.extendsKafka || kafkaServiceName.MatchString(p.Value)
		case field == "image":
			s.image = e
		case field == "scale" || field == "deploy" && e.key == "replicas":
			s.replicas = p.Value
		case field == "environment":
			hasValue := !p.IsNull
			if _, err := strconv.Atoi(e.key); err == nil {
				e.separator = "="
				e.key, e.value, hasValue = strings.Cut(p.Value, "=")
			}
			if !hasValue { // Compose takes it from its own environment
				e.value = "${" + e.key + "}"
			}
			s.environment = append(s.environment, e)
		case field == "env_file" && (len(p.Path) < 4 || e.key == "path"):
			list, err := readRelativeEnv(p.Value)
			if errors.Is(err, fs.ErrNotExist) {
				r.addNote(e.Location, "this env_file is missing, so its variables are not read.")
				required := d.Get(append([]string{"services"}, append(slices.Clone(p.Path[:len(p.Path)-1]), "required")...)...)
				if !strings.EqualFold(required.Value, "false") {
					s.unreadSource = e
					s.unreadReason = "this env_file is missing, and may hold Kafka settings: create it, or mark it `required: false`"
				}
			} else if err != nil {
				return err
			}
			s.environment = append(list, s.environment...)
			r.exemptFiles[name] = true
		}
	}
	return nil
}

func (s *service) addCommand(e entry) {
	e.value += " " // a flag's value may be the next item of a list
	s.commands = append(s.commands, e)
	s.commandMentionsKafka = s.commandMentionsKafka || kafkaMention.MatchString(e.value)
}

func (r *reader) getOrAddService(name string) *service {
	if r.servicesByName[name] == nil {
		r.servicesByName[name] = &service{name: name}
		r.services = append(r.services, r.servicesByName[name])
	}
	return r.servicesByName[name]
}

var (
	brokerVariable   = regexp.MustCompile(`^(?i)KAFKA_(CFG_)?(BROKER_ID|NODE_ID|PROCESS_ROLES|(ADVERTISED_)?LISTENERS)$`)
	kafkaServiceName = regexp.MustCompile(`(?i)kafka|broker`)
	// brokerConfigMount matches a broker's own file, and the directory from which Apache's image copies it.
	brokerConfigMount = regexp.MustCompile(`(server|broker|controller|kafka|kraft)[\w.-]*\.properties|/mnt/shared/config`)
)

// checkComposeSources checks the top-level include and configs elements, which can add settings to a service.
func (r *reader) checkComposeSources(name string, d syntax.Document) {
	for _, p := range d.SelectSubtree("include") {
		if !r.hasInputFile(p.Value) {
			r.addAssumption(Location{name, p.Line}, "include is not followed: assumed that it adds no Kafka settings.")
		}
	}
	r.reportUnread(newKeyIndex(listEntries(&syntax.File{Name: name, Format: syntax.YAML}, d.SelectSubtree("configs"))), catalog.Any)
}

// readServices reads the settings of each of r.services, and sets cluster.brokers to the number of brokers.
func (r *reader) readServices() error {
	// Every service is interpolated before any is read: one's environment is not visible to another's placeholders.
	for _, s := range r.services {
		r.interpolateService(s)
	}
	r.Settings = slices.DeleteFunc(r.Settings, func(s Setting) bool { return s.variable != "" && r.referenced[s.variable] })
	var first Location
	brokers := 0
	hasBrokerVariable := slices.ContainsFunc(r.services, func(s *service) bool { return s.findBrokerVariable() >= 0 })
	for _, s := range r.services {
		// A broker image without broker variables is also used to run the command-line tools.
		isDefaultBroker := brokerImage.MatchString(s.image.value) && !hasBrokerVariable && !s.runsTool() && !s.isInitContainer
		if s.findBrokerVariable() < 0 && !isDefaultBroker {
			if err := r.readClientService(s); err != nil {
				return err
			}
			continue
		}
		node, err := r.readNodeService(s)
		if err != nil {
			return err
		}
		if s.isEphemeral {
			r.addEphemeralStorage(node.IsBroker, s.location, "a volumeClaimTemplate for log.dirs")
		}
		if !node.IsBroker || s.isVariableMap || s.isInitContainer {
			continue
		}
		replicas, err := strconv.Atoi(cmp.Or(s.replicas, "1"))
		if err != nil {
			r.Unread = append(r.Unread, Unread{Location: s.location, Reason: "this broker's replicas is not an integer", Keys: []string{"cluster.brokers"}})
		}
		first = cmp.Or(first, s.image.Location, s.location)
		brokers += replicas
	}
	if brokers > 0 {
		r.Settings = append(r.Settings, Setting{Key: "cluster.brokers", Location: first, rawValue: strconv.Itoa(brokers)})
	}
	return nil
}

// interpolateService expands the placeholders of s that have a value. Any other is an error only in a modelled setting.
func (r *reader) interpolateService(s *service) {
	values := []*string{&s.image.value, &s.replicas}
	for i := range s.environment {
		values = append(values, &s.environment[i].value)
	}
	for _, value := range values {
		if !strings.Contains(*value, "$") {
			continue
		}
		r.markReferences(*value)
		if expanded, err := r.variables.expandShell(*value); err == nil {
			*value = expanded
		}
	}
}

// readClientService reads the variables of a service that is not a Kafka node. An unsupported framework is added to r.OtherServices.
func (r *reader) readClientService(s *service) error {
	index := s.indexKeys()
	for i := range s.environment {
		s.environment[i].owner = "service " + s.name
	}
	unsupported := r.matchKeys(index)
	if unsupported != nil && len(detectFrameworks(s.environment)) == 0 {
		r.OtherServices = append(r.OtherServices, unsupported)
		return nil
	}
	if s.unreadReason != "" && (index.mentionsKafka || s.extendsKafka) {
		return fmt.Errorf("%v: %s", s.unreadSource.Location, s.unreadReason)
	}
	r.variables.defineVariables(s.environment)
	r.unreadChecks = append(r.unreadChecks, unreadCheck{index, catalog.Any})
	first := len(r.Settings)
	if r.addFrameworkSource("service "+s.name, s.environment, true) {
		for _, e := range s.environment {
			r.readSpringVariable(e)
		}
	} else {
		r.readPlainEntries(s.environment, "service "+s.name, 0)
	}
	for i := first; i < len(r.Settings); i++ {
		r.Settings[i].Instance = r.getOrAddInstance(ServiceInstance, s.name, s.location)
	}
	return nil
}

// readNodeService reads the variables and the image of a broker or controller, and returns its Instance.
func (r *reader) readNodeService(s *service) (*Instance, error) {
	if s.unreadReason != "" {
		return nil, fmt.Errorf("%v: %s", s.unreadSource.Location, s.unreadReason)
	}
	hasMountedConfig := false
	for _, mount := range s.mounts {
		if !brokerConfigMount.MatchString(mount.value) {
			continue
		}
		hasMountedConfig = true
		if !slices.ContainsFunc(r.Settings, isFromBrokerFile) {
			return nil, fmt.Errorf("%v: this Kafka node mounts a configuration file that is not given: add it to the files to audit", mount.Location)
		}
	}
	if s.profile.Line > 0 {
		r.addAssumption(s.profile, "this Kafka node has a Compose profile: assumed that it is started.")
	}
	first := len(r.Settings)
	r.readPlainEntries(s.environment, "service "+s.name, catalog.Broker)
	if len(r.Settings) == first && !hasMountedConfig {
		r.addImageDefaults(s)
	}
	node := r.getOrAddInstance(ServiceInstance, s.name, s.location)
	assignNode(node, r.Settings[first:])
	r.reportUnread(s.indexKeys(), catalog.Servers)
	for _, e := range s.environment {
		if strings.EqualFold(e.key, "KAFKA_CREATE_TOPICS") && e.value != "" {
			reason := "KAFKA_CREATE_TOPICS gives each topic a replication factor, which the audit does not read"
			r.Unread = append(r.Unread, Unread{Location: e.Location, Reason: reason, Keys: []string{"topic.replication.factor"}})
		}
	}
	r.addImageVersion(s)
	return node, nil
}

// addImageVersion adds kafka.version if the service runs an image of Kafka's.
func (r *reader) addImageVersion(s *service) {
	if !brokerImage.MatchString(s.image.value) {
		if strings.Contains(s.image.value, "$") {
			r.addAssumption(Location{File: s.image.File}, "a Kafka node's image is a placeholder with no value, so it gives no release.")
		}
		return
	}
	resolveVersion := func(image string) (string, error) {
		// A placeholder for the registry or the namespace does not affect the release.
		nameIndex := strings.LastIndex(image, "/") + 1
		name, err := r.variables.expandShell(image[nameIndex:])
		if err != nil {
			return "", err
		}
		return getImageVersion(image[:nameIndex] + name)
	}
	r.Settings = append(r.Settings, Setting{Key: "kafka.version", Location: s.image.Location, rawValue: s.image.value, resolve: resolveVersion, owner: "service " + s.name})
}

func isFromBrokerFile(s Setting) bool {
	return catalog.RoleOf(s.Key)&catalog.Servers != 0 && (s.Instance == nil || s.Instance.Kind == NodeFileInstance)
}

// addImageDefaults adds the defaults of a node that has no settings. Apache's image then
// uses its own server.properties, in which the internal topics have one replica.
func (r *reader) addImageDefaults(s *service) {
	r.Settings = append(r.Settings, Setting{Key: "broker.", Location: s.image.Location})
	if !strings.Contains(s.image.value, "apache/kafka") {
		return
	}
	for _, name := range []string{"offsets.topic.replication.factor", "transaction.state.log.replication.factor", "transaction.state.log.min.isr"} {
		r.Settings = append(r.Settings, Setting{Key: "broker." + name, Location: s.image.Location, rawValue: "1", owner: "service " + s.name})
	}
}

// indexKeys indexes the service's variables and the keys in its command line.
func (s *service) indexKeys() *keyIndex {
	commands := slices.Clone(s.commands)
	if s.commandMentionsKafka { // in any item of the list, and so for all of them
		for i := range commands {
			commands[i].key = "kafka." + commands[i].key
		}
	}
	return newKeyIndex(slices.Concat(s.environment, commands))
}

// findBrokerVariable returns the index in s.environment of a variable that only a broker has, or -1.
// Confluent's examples give a container of command-line tools KAFKA_BROKER_ID=ignored.
func (s *service) findBrokerVariable() int {
	return slices.IndexFunc(s.environment, func(e entry) bool { return brokerVariable.MatchString(e.key) && e.value != "ignored" })
}

// runsTool reports whether the service's command is a client of another broker.
func (s *service) runsTool() bool {
	return len(s.environment) == 0 && slices.ContainsFunc(s.commands, func(e entry) bool { return strings.Contains(e.value, "--bootstrap-server") })
}
