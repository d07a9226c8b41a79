package source

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/txnsim/txnsim/internal/catalog"
)

var (
	terraformName  = regexp.MustCompile(`(?i)\.(tf|tfvars)$`)
	terraformTopic = regexp.MustCompile(`(?m)^resource\s+"kafka_topic"\s+"[\w-]+"\s*\{`)
	// otherKafkaResource matches the resource types of other providers that configure a topic or a cluster.
	otherKafkaResource = regexp.MustCompile(`(?i)_kafka_(topic|cluster|cluster_config|connector)$|^aws_msk_(cluster|configuration|topic)$|^aiven_kafka$`)
)

// terraformFunctions are those of Terraform's functions that a topic's attributes commonly call.
var terraformFunctions = map[string]function.Function{
	"coalesce": stdlib.CoalesceFunc, "concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc, "element": stdlib.ElementFunc,
	"flatten": stdlib.FlattenFunc, "format": stdlib.FormatFunc, "join": stdlib.JoinFunc, "keys": stdlib.KeysFunc, "length": stdlib.LengthFunc,
	"lookup": stdlib.LookupFunc, "lower": stdlib.LowerFunc, "max": stdlib.MaxFunc, "merge": stdlib.MergeFunc, "min": stdlib.MinFunc,
	"replace": stdlib.ReplaceFunc, "try": tryfunc.TryFunc, "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	"tonumber": stdlib.MakeToFunc(cty.Number), "toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)), "tostring": stdlib.MakeToFunc(cty.String),
}

// terraformModule is the blocks of the .tf files, and the values of the .tfvars files.
type terraformModule struct {
	blocks hclsyntax.Blocks
	inputs hclsyntax.Attributes
	files  []string
}

// maxTerraformTokens bounds the recursion of the HCL parser, which has no nesting limit.
const maxTerraformTokens = 100_000

// parseTerraform adds text, the content of the file called name, to r.terraform.
func (r *reader) parseTerraform(name, text string) error {
	tokens, _ := hclsyntax.LexConfig([]byte(text), name, hcl.InitialPos) // ParseConfig reports the same diagnostics
	if len(tokens) > maxTerraformTokens {
		return fmt.Errorf("%s: the file has %d tokens, and the limit is %d", name, len(tokens), maxTerraformTokens)
	}
	file, diagnostics := hclsyntax.ParseConfig([]byte(text+"\n"), name, hcl.InitialPos)
	if diagnostics.HasErrors() { // only the summary is free of text from the file
		return fmt.Errorf("%s:%d: invalid Terraform: %s", name, diagnostics[0].Subject.Start.Line, diagnostics[0].Summary)
	}
	body := file.Body.(*hclsyntax.Body)
	r.terraform.blocks = append(r.terraform.blocks, body.Blocks...)
	if strings.EqualFold(filepath.Ext(name), ".tfvars") {
		maps.Copy(r.terraform.inputs, body.Attributes)
	}
	r.terraform.files = append(r.terraform.files, name)
	return nil
}

// buildContext evaluates the variables and the locals. One that cannot be evaluated is unknown.
func (m terraformModule) buildContext() *hcl.EvalContext {
	context := &hcl.EvalContext{Functions: terraformFunctions, Variables: map[string]cty.Value{}}
	variables, locals := map[string]cty.Value{}, hclsyntax.Attributes{}
	for _, block := range m.blocks {
		if block.Type == "variable" && len(block.Labels) == 1 {
			variables[block.Labels[0]] = evaluateAttribute(block.Body.Attributes["default"], context)
		} else if block.Type == "locals" {
			maps.Copy(locals, block.Body.Attributes)
		}
	}
	for name, attribute := range m.inputs {
		variables[name] = evaluateAttribute(attribute, context)
	}
	context.Variables["var"] = cty.ObjectVal(variables)
	// Each pass resolves one more level of locals that refer to other locals.
	const maxLocalDepth = 8
	values := map[string]cty.Value{}
	for name := range locals {
		values[name] = cty.DynamicVal
	}
	for range maxLocalDepth {
		context.Variables["local"] = cty.ObjectVal(values)
		for name, attribute := range locals {
			values[name] = evaluateAttribute(attribute, context)
		}
	}
	return context
}

// evaluateAttribute returns the value of attribute, which is unknown if it is nil or refers to anything that context lacks.
func evaluateAttribute(attribute *hclsyntax.Attribute, context *hcl.EvalContext) cty.Value {
	if attribute == nil {
		return cty.DynamicVal
	}
	return evaluateExpression(attribute.Expr, context)
}

func evaluateExpression(expression hclsyntax.Expression, context *hcl.EvalContext) cty.Value {
	// If the expression references an unset variable, try() would return its fallback value.
	for _, traversal := range expression.Variables() {
		_, diagnostics := traversal[:min(len(traversal), 2)].TraverseAbs(context)
		if diagnostics.HasErrors() {
			context = context.NewChild()
			context.Functions = map[string]function.Function{"try": unknownFunction}
			break
		}
	}
	value, diagnostics := expression.Value(context)
	// An object value retains its known attributes when another attribute fails to evaluate.
	if diagnostics.HasErrors() && !value.Type().IsObjectType() {
		return cty.DynamicVal
	}
	return value
}

var unknownFunction = function.New(&function.Spec{
	VarParam: &function.Parameter{Type: cty.DynamicPseudoType},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.DynamicVal, nil },
})

// formatPrimitive returns value as text, and false if it is unknown, null or a collection.
func formatPrimitive(value cty.Value) (string, bool) {
	text, err := convert.Convert(value, cty.String)
	if err != nil || !text.IsKnown() || text.IsNull() {
		return "", false
	}
	return text.AsString(), true
}

func getRangeLocation(r hcl.Range) Location { return Location{r.Filename, r.Start.Line} }

// readTerraformTopics adds the settings of each kafka_topic resource, as Mongey/terraform-provider-kafka defines it.
func (r *reader) readTerraformTopics() error {
	context := r.terraform.buildContext()
	for _, block := range r.terraform.blocks {
		location := getRangeLocation(block.DefRange())
		if block.Type == "module" {
			source, _ := formatPrimitive(evaluateAttribute(block.Body.Attributes["source"], context))
			if kafkaMention.MatchString(source) || strings.Contains(source, "topic") {
				return &Unsupported{"a Terraform module for Kafka", location}
			}
		}
		if block.Type != "resource" || len(block.Labels) != 2 {
			continue
		}
		if otherKafkaResource.MatchString(block.Labels[0]) {
			return &Unsupported{"a Terraform resource for Kafka other than kafka_topic", location}
		}
		if strings.EqualFold(block.Labels[0], "kafka_topic") {
			r.readTerraformResource(block, context)
		}
	}
	return nil
}

// readTerraformResource adds the settings of each instance of the kafka_topic resource block.
func (r *reader) readTerraformResource(block *hclsyntax.Block, context *hcl.EvalContext) {
	for _, file := range r.terraform.files {
		r.exemptFiles[file] = true // it may only define variables
	}
	location := getRangeLocation(block.DefRange())
	if context.Variables["var"].LengthInt() > 0 {
		r.addAssumption(Location{File: location.File}, "each Terraform variable has its default, unless a .tfvars file that is given sets it.")
	}
	instances := listResourceInstances(block, context)
	if len(instances) == 0 && block.Body.Attributes["for_each"] != nil {
		reason := "this kafka_topic has no instances, without the .tfvars file that fills its for_each"
		r.Unread = append(r.Unread, Unread{Location: location, Reason: reason, Keys: []string{replicationFactorKey}})
	}
	for _, instance := range instances {
		r.readTerraformTopic(block, instance)
	}
}

// maxResourceInstances is the maximum number of instances that are read for a count argument.
const maxResourceInstances = 1000

// listResourceInstances returns a context for each instance that the for_each or the count of block creates.
func listResourceInstances(block *hclsyntax.Block, context *hcl.EvalContext) (instances []*hcl.EvalContext) {
	addInstance := func(name string, attributes map[string]cty.Value) {
		child := context.NewChild()
		child.Variables = map[string]cty.Value{name: cty.ObjectVal(attributes)}
		instances = append(instances, child)
	}
	elements := evaluateAttribute(block.Body.Attributes["for_each"], context)
	if elements.IsKnown() && !elements.IsNull() && elements.CanIterateElements() {
		for key, value := range elements.Elements() {
			addInstance("each", map[string]cty.Value{"key": key, "value": value})
		}
		return instances
	}
	count := evaluateAttribute(block.Body.Attributes["count"], context)
	if count.IsKnown() && !count.IsNull() && count.Type() == cty.Number {
		n, _ := count.AsBigFloat().Int64()
		for index := range min(n, maxResourceInstances) {
			addInstance("count", map[string]cty.Value{"index": cty.NumberIntVal(index)})
		}
		return instances
	}
	return []*hcl.EvalContext{context}
}

// readTerraformTopic adds the settings of one instance of a kafka_topic resource.
func (r *reader) readTerraformTopic(block *hclsyntax.Block, context *hcl.EvalContext) {
	attributes := block.Body.Attributes
	name, _ := formatPrimitive(evaluateAttribute(attributes["name"], context))
	name = cmp.Or(name, block.Labels[1])
	addSetting := func(key, assignmentPrefix string, value cty.Value, location Location) {
		if value.IsKnown() && value.IsNull() {
			return
		}
		s := Setting{Key: key, Location: location, Topic: name, assignmentPrefix: assignmentPrefix, owner: location.File + "/" + name}
		text, isKnown := formatPrimitive(value)
		s.rawValue = text
		if !isKnown {
			s.resolve = func(string) (string, error) {
				return "", fmt.Errorf("this Terraform expression has no value here: add the .tf or .tfvars file that defines its variables, or use --set %s=VALUE", key)
			}
		}
		r.Settings = append(r.Settings, s)
	}
	location := getRangeLocation(block.DefRange())
	if replicas := attributes["replication_factor"]; replicas != nil {
		addSetting(replicationFactorKey, "replication_factor = ", evaluateAttribute(replicas, context), getRangeLocation(replicas.SrcRange))
	} else {
		addSetting(replicationFactorKey, "replication_factor = ", cty.DynamicVal, location)
	}
	configs := evaluateAttribute(attributes["config"], context)
	isReadable := configs.IsKnown() && (configs.IsNull() || configs.Type().IsObjectType() || configs.Type().IsMapType())
	if attributes["config"] != nil && !isReadable {
		reason := "this topic's config has no value here, without the .tf or .tfvars file that defines its variables"
		r.Unread = append(r.Unread, Unread{Location: getRangeLocation(attributes["config"].SrcRange), Reason: reason, Keys: []string{"topic.min.insync.replicas"}})
	}
	if isReadable && !configs.IsNull() {
		values := configs.AsValueMap()
		for _, key := range slices.Sorted(maps.Keys(values)) {
			keyLocation := findConfigItem(attributes["config"], key)
			k, _ := catalog.FindKey(key, false)
			if k.Java&catalog.Topic != 0 {
				addSetting("topic."+k.Name, fmt.Sprintf("%q = ", k.Name), values[key], keyLocation)
			} else {
				r.reportMisspelling(entry{key: key, Location: keyLocation}, key)
			}
		}
	}
	formatPrefix := func(key string) string { return fmt.Sprintf("%q = ", key) }
	r.Settings = append(r.Settings, Setting{Key: "topic.", Location: location, Topic: name, formatSiblingPrefix: formatPrefix})
}

// findConfigItem returns the location of key if config is an object literal that has it, and otherwise that of config.
func findConfigItem(config *hclsyntax.Attribute, key string) Location {
	items, _ := hcl.ExprMap(config.Expr) // any other expression has no items
	for _, item := range items {
		value, _ := item.Key.Value(nil)
		if text, _ := formatPrimitive(value); text == key {
			return getRangeLocation(item.Key.Range())
		}
	}
	return getRangeLocation(config.SrcRange)
}
