package standin_test

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/lore/lore/internal/standin"
)

func Example() {
	provider := standin.New(standin.Options{Script: standin.Sequence(
		standin.Reply{Calls: []standin.Call{{ID: "call_1", Name: "read"}}},
		standin.Reply{Text: "It is empty."},
	)})
	server := httptest.NewServer(provider)
	defer server.Close()

	ctx := context.Background()
	c := standin.Conversation{URL: server.URL, Protocol: standin.Responses, Stream: true, Tools: []string{"read"}}
	answer, err := c.Ask(ctx, "What is in the file?")
	fmt.Println(answer.Calls[0].Name, err)

	if _, err := c.Send(ctx); err != nil {
		fmt.Println(provider.Rejections())
	}

	c.Result("call_1", "")
	answer, err = c.Send(ctx)
	fmt.Println(answer.Text, err)
	// Output:
	// read <nil>
	// [No tool output found for function call call_1.]
	// It is empty. <nil>
}
