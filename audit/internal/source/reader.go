package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

// reader holds the state of one call to Read.
type reader struct {
	Input
	variables      variables
	exemptFiles    map[string]bool // files that need no Kafka setting of their own
	services       []*service
	servicesByName map[string]*service
	poolReplicas   []Setting

	fileNames      []string
	instances      map[instanceKey]*Instance
	handledEntries map[entryID]bool // entries that were read, or that Kafka or Spring Boot is known to ignore
	referenced     map[string]bool  // variables that a placeholder reads, by normalized name
	strimzi        strimziCluster
	terraform      terraformModule
	workloads      []workload
	variableMaps   []*variableMap
	unreadChecks   []unreadCheck

	springFiles       []*syntax.File
	frameworkSources  []*frameworkSource
	variableFiles     map[string]bool // files of environment variables
	usedFiles         map[string]bool // files that configure an application
	requestedProfiles []string
	mentionedProfiles map[string]bool
}

// Read parses the files called names, and adds the settings of cluster unless it is nil.
// If profiles is not empty, it replaces the active profiles of the files.
func Read(names, profiles []string, cluster *Cluster) (*Input, error) {
	if len(names) == 0 && cluster == nil {
		return nil, errors.New("there is no file to audit: expected at least one file name, or a live cluster")
	}
	r := &reader{
		variables:         variables{},
		exemptFiles:       map[string]bool{},
		servicesByName:    map[string]*service{},
		fileNames:         names,
		instances:         map[instanceKey]*Instance{},
		handledEntries:    map[entryID]bool{},
		referenced:        map[string]bool{},
		terraform:         terraformModule{inputs: hclsyntax.Attributes{}},
		usedFiles:         map[string]bool{},
		variableFiles:     map[string]bool{},
		requestedProfiles: profiles,
		mentionedProfiles: map[string]bool{},
	}
	// A profile's file may have no key that identifies its framework, so it is read after the file that does.
	names = slices.Clone(names)
	slices.SortStableFunc(names, func(a, b string) int { return min(len(getFileProfile(a)), 1) - min(len(getFileProfile(b)), 1) })
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		if err := r.loadFile(name); err != nil {
			return nil, err
		}
	}
	if cluster != nil {
		r.readCluster(cluster)
	}
	r.addContainers()
	r.addStrimziBrokerCount()
	r.addStrimziStorage()
	for _, step := range []func() error{r.readTerraformTopics, r.readServices, r.readSpringFiles, r.readFrameworks, r.checkProfiles, r.runUnreadChecks} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.dropReferenced()
	for _, name := range names {
		if err := r.requireKafkaSettings(name); err != nil {
			return nil, err
		}
	}
	sortByRank(r.Settings)
	return &r.Input, nil
}

// loadFile reads the file called name once, so that it can be a pipe. Only a log may exceed syntax.MaxSize.
func (r *reader) loadFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	decoded := syntax.NewDecoder(file)
	head, err := syntax.ReadHead(decoded)
	if err != nil {
		return err
	}
	isLargeText := len(head) > syntax.MaxSize && strings.Contains(head, "\n")
	if isLargeText || !settingsFileName.MatchString(name) && hasBlockHeader(head) {
		return r.readLog(name, io.MultiReader(strings.NewReader(head), decoded))
	}
	if err := syntax.CheckText(name, head); err != nil {
		return err
	}
	return r.readText(name, syntax.NormalizeText(head))
}

// settingsFileName matches the files in which a block of effective settings can only be part of a value.
var settingsFileName = regexp.MustCompile(`(?i)\.(ya?ml|tf|sql)$`)

// readText passes text, the content of the file called name, to the reader for its format.
func (r *reader) readText(name, text string) error {
	isYAML := strings.HasPrefix(strings.ToLower(filepath.Ext(name)), ".y")
	switch {
	case terraformName.MatchString(name) || terraformTopic.MatchString(text):
		return r.parseTerraform(name, text)
	case !isYAML && isDescribeOutput(text):
		return r.readDescribeOutput(name, text)
	case flinkSQLOption.MatchString(text) && slices.Contains([]string{".sql", ".ddl", ".txt", ""}, strings.ToLower(filepath.Ext(name))):
		return r.readFlinkSQL(name, text)
	}
	f, err := syntax.Parse(name, text)
	// Helm's values may contain templates, which matchText rejects.
	if err == nil && f.Format == syntax.YAML && len(f.Documents) > 0 && !isSpring(f) {
		if values := findBitnamiValues(name, slices.Concat(f.Documents...)); values != nil {
			r.checkOtherValues(f, values)
			return r.readBitnamiValues(values)
		}
	}
	if helmValuesName.MatchString(filepath.Base(name)) {
		return cmp.Or(err, error(&Unsupported{otherHelmValues, Location{name, 1}}))
	}
	if unsupported := matchText(name, text); unsupported != nil {
		return unsupported
	}
	if err != nil {
		return err
	}
	return r.readFile(f)
}

// readFile passes each document of f to the reader for its kind.
func (r *reader) readFile(f *syntax.File) error {
	if isSpring(f) {
		r.springFiles = append(r.springFiles, f)
		return nil
	}
	name := cmp.Or(f.EmbeddedName, f.Name)
	var plain []entry
	for documentIndex, d := range f.Documents {
		switch {
		case f.Format == syntax.YAML && d.Get("kind").Line > 0 && d.Get("apiVersion").Line > 0:
			if err := r.readResource(f.Name, d); err != nil {
				return err
			}
		case f.Format == syntax.YAML && isCompose(d):
			if err := r.readComposeFile(f.Name, d); err != nil {
				return err
			}
		default:
			for _, e := range listEntries(f, d) {
				// Only Spring Boot defines which YAML document overrides which. In a properties file, #--- is a comment.
				if f.Format == syntax.YAML {
					e.owner = fmt.Sprint(name, "#", documentIndex)
				}
				plain = append(plain, e)
			}
		}
	}
	if f.Format == syntax.Env {
		r.variables.defineVariables(plain)
		r.variableFiles[f.Name] = true
	}
	r.addUnreadCheck(plain, catalog.Any)
	if r.addFrameworkSource(name, plain, f.Format == syntax.Env) || r.isFrameworkProfile(name) {
		return nil
	}
	if unsupported := r.matchKeys(newKeyIndex(plain)); unsupported != nil {
		return unsupported
	}
	first := len(r.Settings)
	r.readPlainEntries(plain, "", inferRoleFromName(name))
	r.assignNodeFile(r.Settings[first:])
	return nil
}

// checkProfiles rejects a requested profile that no file mentions, which is probably misspelt.
func (r *reader) checkProfiles() error {
	for _, name := range r.requestedProfiles {
		if !r.mentionedProfiles[strings.ToLower(name)] {
			return fmt.Errorf("no file mentions the profile %q", name)
		}
	}
	return nil
}

// requireKafkaSettings returns an error if the file called name contributes no setting, which suggests that the wrong file was given.
func (r *reader) requireKafkaSettings(name string) error {
	// A file of variables may only define the placeholders of another file.
	definesPlaceholders := r.variableFiles[name] && len(r.referenced) > 0
	isExempt := len(r.Settings)+len(r.Applications) > 0 && (r.exemptFiles[name] || definesPlaceholders)
	if isExempt || r.usedFiles[name] || slices.ContainsFunc(r.Settings, func(s Setting) bool { return s.File == name }) {
		return nil
	}
	// The caller reports unread keys with a more specific error.
	hasUnreadKey := slices.ContainsFunc(r.Unread, func(u Unread) bool { return u.Location.File == name })
	if hasUnreadKey {
		return nil
	}
	for _, service := range r.OtherServices {
		if service.Location.File == name {
			return service
		}
	}
	lines := []string{name + ": the file has no Kafka settings"}
	for _, n := range r.Notes {
		if n.Location.File == name {
			lines = append(lines, n.String())
		}
	}
	return errors.New(strings.Join(lines, "\n  "))
}

// MaxNotes limits the notes, and the assumptions, that the files can produce.
const MaxNotes = 50

func (r *reader) addNote(location Location, format string, args ...any) {
	if n := (Note{location, fmt.Sprintf(format, args...)}); len(r.Notes) < MaxNotes && !slices.Contains(r.Notes, n) {
		r.Notes = append(r.Notes, n)
	}
}

func (r *reader) addAssumption(location Location, text string) {
	assumption := Note{location, text}
	if len(r.Assumptions) < MaxNotes && !slices.Contains(r.Assumptions, assumption) {
		r.Assumptions = append(r.Assumptions, assumption)
	}
}

// hasInputFile reports whether a file with the base name of path is among those to read.
func (r *reader) hasInputFile(path string) bool {
	return slices.ContainsFunc(r.fileNames, func(name string) bool { return filepath.Base(name) == filepath.Base(path) })
}

// inferRoleFromName returns the one role in a file name such as server.properties or orders-consumer.conf, or 0.
func inferRoleFromName(name string) (roles catalog.Roles) {
	base := strings.ToLower(filepath.Base(name))
	for word, role := range map[string]catalog.Roles{
		"producer": catalog.Producer, "consumer": catalog.Consumer, "topic": catalog.Topic, "broker": catalog.Broker, "server": catalog.Broker,
	} {
		if strings.Contains(base, word) {
			roles |= role
		}
	}
	if !roles.IsSingle() {
		return 0
	}
	return roles
}
