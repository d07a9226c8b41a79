// Package kafka defines the types that the models share: Kafka's requests, error
// codes, record batches and cluster metadata, as plain Go values.
//
// A request and its reply are a single value. The client sets the request fields
// and the server sets Reply, so each attempt needs its own value.
package kafka
