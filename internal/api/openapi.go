package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lore/lore/client"
)

// describe returns the OpenAPI document of the routes. huma derives its schemas
// from the handlers' types. It does not serve them: it would parse each body
// twice, and answer with errors of its own.
func describe(routes []route, version string) ([]byte, error) {
	d := describer{huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)}
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{
			Title: "Lore", Version: version, License: &huma.License{Name: "Apache-2.0", Identifier: "Apache-2.0"},
			Description: "One memory for a team of agents. The owner chooses a project with the header X-Lore-Project; an admin acts as an agent with X-Lore-Agent.",
		},
		Security: []map[string][]string{{"key": {}}},
		Components: &huma.Components{Schemas: d.Registry, SecuritySchemes: map[string]*huma.SecurityScheme{
			"key": {Type: "http", Scheme: "bearer", Description: "A key from `lore keys create`. On loopback none is needed until the first is made."},
		}},
	}
	for _, r := range routes {
		if r.id != "" {
			document.AddOperation(d.operation(r))
		}
	}
	d.refine(routes)
	return json.Marshal(document)
}

type describer struct{ huma.Registry }

func (d describer) content(t reflect.Type) map[string]*huma.MediaType {
	if t == nil {
		return nil
	}
	return map[string]*huma.MediaType{"application/json": {Schema: d.Schema(t, true, "")}}
}

func (d describer) operation(r route) *huma.Operation {
	op := &huma.Operation{OperationID: r.id, Summary: r.summary, Method: r.method, Path: r.path, Responses: map[string]*huma.Response{}}
	respond := func(body reflect.Type, statuses ...int) {
		for _, status := range statuses {
			op.Responses[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status), Content: d.content(body)}
		}
	}
	if respond(r.out, r.status); r.path == healthPath {
		respond(r.out, http.StatusServiceUnavailable)
		op.Security = []map[string][]string{}
		return op
	}
	refusal := reflect.TypeFor[client.Error]()
	respond(refusal, 400, 401, 403, 404, 413, 429, 500, 503)
	op.Responses["429"].Headers = map[string]*huma.Param{"Retry-After": {Description: "Seconds to wait.", Schema: &huma.Schema{Type: huma.TypeInteger}}}
	if r.method != http.MethodGet {
		respond(refusal, http.StatusConflict)
	}

	if _, param, _ := splitPath(r.path); param != "" {
		op.Parameters = append(op.Parameters, &huma.Param{Name: param, In: "path", Required: true, Schema: formats[param]()})
	}
	if r.query != nil {
		op.Parameters = append(op.Parameters, d.parameters(r.query)...)
	}
	if r.body != nil {
		op.RequestBody = &huma.RequestBody{Required: r.path != runsPath, Content: d.content(r.body)}
	}
	switch r.id {
	case "writeEvent", "writeBatch":
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: "Idempotency-Key", In: "header", Schema: &huma.Schema{Type: huma.TypeString},
			Description: "A repeat of the request gets the first answer. Another request with the same key gets 409.",
		})
	case "listEvents":
		op.Description = "With `Accept: text/event-stream` the answer is a stream. Each event's id is its seq, and Last-Event-ID resumes."
		op.Responses["200"].Content[eventStream] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	}
	return op
}

func (d describer) parameters(query reflect.Type) (params []*huma.Param) {
	for _, field := range queryFields(query) {
		schema := expand(huma.SchemaFromField(d.Registry, field, ""))
		param := &huma.Param{Name: field.Tag.Get("query"), In: "query", Required: field.Tag.Get("required") != "", Description: schema.Description, Schema: schema}
		if !param.Required {
			allowEmpty(schema)
		}
		params = append(params, param)
	}
	return params
}
