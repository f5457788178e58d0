package sdk

import (
	"context"
	"errors"
	"fmt"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/lore/lore/internal/loretest"
	"github.com/lore/lore/internal/standin"
)

func newOpenAI(l *loretest.Lore) openai.Client {
	return openai.NewClient(option.WithBaseURL(l.Info.URL+"/v1"),
		option.WithAPIKey("dummy"), option.WithHeader("X-Lore-Project", l.Dir), option.WithMaxRetries(0))
}

// chatClient speaks OpenAI Chat Completions.
type chatClient struct {
	sdk    openai.Client
	params openai.ChatCompletionNewParams
}

func newChat(l *loretest.Lore) *chatClient {
	return &chatClient{newOpenAI(l), openai.ChatCompletionNewParams{
		Model: "gpt-5.5",
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: tool})},
	}}
}

func (c *chatClient) say(text string) {
	c.params.Messages = append(c.params.Messages, openai.UserMessage(text))
}

func (c *chatClient) report(callID, result string) {
	c.params.Messages = append(c.params.Messages, openai.ToolMessage(result, callID))
}

func (c *chatClient) send(ctx context.Context, stream bool) (reply, error) {
	completion, err := c.fetch(ctx, stream)
	if err != nil {
		return reply{}, err
	}
	if len(completion.Choices) != 1 || completion.Choices[0].FinishReason == "" {
		return reply{}, fmt.Errorf("want one finished choice, got %+v", completion.Choices)
	}
	message := completion.Choices[0].Message
	c.params.Messages = append(c.params.Messages, message.ToParam())
	r := reply{text: message.Content, inputTokens: int(completion.Usage.PromptTokens)}
	for _, call := range message.ToolCalls {
		r.calls = append(r.calls, standin.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	return r, nil
}

func (c *chatClient) fetch(ctx context.Context, stream bool) (*openai.ChatCompletion, error) {
	if !stream {
		return c.sdk.Chat.Completions.New(ctx, c.params)
	}
	params := c.params
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	chunks := c.sdk.Chat.Completions.NewStreaming(ctx, params)
	defer chunks.Close()
	var all openai.ChatCompletionAccumulator
	for chunks.Next() {
		if !all.AddChunk(chunks.Current()) {
			return nil, errors.New("a chunk does not belong to the completion: " + chunks.Current().RawJSON())
		}
	}
	return &all.ChatCompletion, chunks.Err()
}
