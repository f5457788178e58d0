package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/lore/lore/internal/loretest"
	"github.com/lore/lore/internal/standin"
)

// responsesClient speaks OpenAI Responses, and keeps the history itself.
type responsesClient struct {
	sdk    openai.Client
	params responses.ResponseNewParams
}

func newResponses(l *loretest.Lore) *responsesClient {
	return &responsesClient{newOpenAI(l), responses.ResponseNewParams{
		Model: "gpt-5.5", Store: openai.Bool(false),
		Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		Tools:   []responses.ToolUnionParam{responses.ToolParamOfFunction(tool, map[string]any{"type": "object"}, false)},
	}}
}

func (c *responsesClient) add(item responses.ResponseInputItemUnionParam) {
	c.params.Input.OfInputItemList = append(c.params.Input.OfInputItemList, item)
}

func (c *responsesClient) say(text string) {
	c.add(responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRoleUser))
}

func (c *responsesClient) report(callID, result string) {
	item := responses.ResponseInputItemParamOfFunctionCallOutput(result)
	item.OfFunctionCallOutput.CallID = openai.String(callID)
	c.add(item)
}

func (c *responsesClient) send(ctx context.Context, stream bool) (reply, error) {
	response, err := c.fetch(ctx, stream)
	if err != nil {
		return reply{}, err
	}
	r := reply{text: response.OutputText(), inputTokens: int(response.Usage.InputTokens)}
	for _, output := range response.Output {
		switch item := output.AsAny().(type) {
		case responses.ResponseReasoningItem:
			c.add(responses.ResponseInputItemUnionParam{OfReasoning: new(item.ToParam())})
		case responses.ResponseOutputMessage:
			c.add(responses.ResponseInputItemUnionParam{OfOutputMessage: new(item.ToParam())})
		case responses.ResponseFunctionToolCall:
			c.add(responses.ResponseInputItemUnionParam{OfFunctionCall: new(item.ToParam())})
			r.calls = append(r.calls, standin.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		default:
			return reply{}, errors.New("unexpected output: " + output.RawJSON())
		}
	}
	return r, nil
}

func (c *responsesClient) fetch(ctx context.Context, stream bool) (*responses.Response, error) {
	if !stream {
		return c.sdk.Responses.New(ctx, c.params)
	}
	events := c.sdk.Responses.NewStreaming(ctx, c.params)
	defer events.Close()
	var streamed strings.Builder
	for events.Next() {
		switch event := events.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			streamed.WriteString(event.Delta)
		case responses.ResponseErrorEvent:
			return nil, errors.New(event.Message)
		case responses.ResponseFailedEvent:
			return nil, errors.New(event.Response.Error.Message)
		case responses.ResponseCompletedEvent:
			if text := event.Response.OutputText(); text != streamed.String() {
				return nil, fmt.Errorf("streamed %q, but the response says %q", &streamed, text)
			}
			return &event.Response, nil
		}
	}
	return nil, cmp.Or(events.Err(), errors.New("the stream ended without a response"))
}
