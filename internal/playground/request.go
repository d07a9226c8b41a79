// Package playground implements the operations of the browser playground. It keeps no state: a link
// encodes a scenario and a schedule, and each request edits those, executes the run again and returns a new link.
package playground

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// Request is a message from the page. It selects a run by Link or by File, and then searches or edits it.
type Request struct {
	Link   string         `json:"link"`
	File   *UploadedFile  `json:"file"`
	Search *SearchOptions `json:"search"`
	Edit   Edit           `json:"edit"`
}

// UploadedFile is a scenario or a counterexample from the user's disk.
type UploadedFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Response is a message to the page, with exactly one field set. Any number
// of responses with Progress precede the final response to a request.
type Response struct {
	Progress *SearchProgress `json:"progress,omitempty"`
	Search   *SearchResult   `json:"search,omitempty"`
	View     *View           `json:"view,omitempty"`
	Error    string          `json:"error,omitempty"`
}

// HandleMessage executes a Request in JSON, and calls send with the JSON of each Response.
func HandleMessage(message string, send func(string)) {
	respond := func(response Response) {
		encoded, _ := json.Marshal(response) // a Response always encodes
		send(string(encoded))
	}
	var request Request
	if err := json.Unmarshal([]byte(message), &request); err != nil {
		respond(Response{Error: fmt.Sprintf("the request is not valid JSON: %v", err)})
		return
	}
	response, err := handleRequest(request, func(progress SearchProgress) { respond(Response{Progress: &progress}) })
	if err != nil {
		response = Response{Error: err.Error()}
	}
	respond(response)
}

func handleRequest(request Request, reportProgress func(SearchProgress)) (Response, error) {
	run, err := request.openRun()
	if err != nil {
		return Response{}, err
	}
	if request.Search != nil {
		result, err := run.searchSchedules(*request.Search, reportProgress)
		return Response{Search: result}, err
	}
	run, err = run.applyEdit(request.Edit)
	if err != nil {
		return Response{}, err
	}
	view, err := run.buildView()
	return Response{View: view}, err
}

func (r Request) openRun() (Run, error) {
	if r.File != nil {
		return parseRun(cmp.Or(r.File.Name, "file"), []byte(r.File.Text))
	}
	return DecodeLink(r.Link)
}
