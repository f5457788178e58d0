package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/lore/lore/client"
)

func Example() {
	ctx := context.Background()
	lore := client.FromEnv(client.WithProject("shop"), client.WithAgent("coder"))

	if _, err := lore.Write(ctx, client.Write{Payload: client.Fact("api", "port", 8080)}); err != nil {
		log.Fatal(err)
	}
	// The client sends its last seq, so the pack holds that write whatever the query.
	pack, err := lore.Pack(ctx, client.PackRequest{Query: "deploy the API", TokenBudget: 1000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pack.Text)
}

// A task is claimed by creating its key. The claim lapses if its holder dies.
func ExampleClient_SetState() {
	claim := client.StateChange{Value: "coder", IfVersion: new(int64(0)), TTLMS: 60_000}
	_, err := client.FromEnv().SetState(context.Background(), "tasks/42/owner", claim)
	if e, ok := errors.AsType[*client.Error](err); ok && e.Current != nil {
		fmt.Printf("taken by %s\n", e.Current.Value)
	} else if err != nil {
		log.Fatal(err)
	}
}

func ExampleClient_Update() {
	state, err := client.FromEnv().Update(context.Background(), "hot/builds", func(current client.State) (client.StateChange, error) {
		var n int
		if current.Version != 0 {
			if err := json.Unmarshal(current.Value, &n); err != nil {
				return client.StateChange{}, err
			}
		}
		return client.StateChange{Value: n + 1}, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("build %s\n", state.Value)
}

func ExampleClient_Watch() {
	for event, err := range client.FromEnv().Watch(context.Background(), client.EventQuery{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(event.Seq, event.AgentID, event.Text)
	}
}

func ExampleClient_AllMemories() {
	for memory, err := range client.FromEnv().AllMemories(context.Background(), client.MemoryQuery{ReviewStatus: "pending"}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(memory.CreatedByAgent, memory.Content)
	}
}
