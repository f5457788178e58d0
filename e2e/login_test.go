package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/lore/lore/internal/standin"
)

// logIn replaces the API keys with dummy subscription logins for Claude Code and Codex.
func (w *world) logIn() {
	w.keys = nil
	w.write(".claude/.credentials.json", `{"claudeAiOauth": {"accessToken": "sk-ant-oat01-dummy", "refreshToken": "dummy",
		"expiresAt": 4102444800000, "scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}`)

	encode := base64.RawURLEncoding.EncodeToString
	token := encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(`{"email": "jo@example.com", "exp": 4102444800,
		"https://api.openai.com/auth": {"chatgpt_account_id": "dummy", "chatgpt_plan_type": "plus"}}`)) + ".dummy"
	w.write(".codex/auth.json", fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": %q,
		"tokens": {"id_token": %[2]q, "access_token": %[2]q, "refresh_token": "dummy", "account_id": "dummy"}}`,
		time.Now().UTC().Format(time.RFC3339), token))
}

func TestLoginThatRefusesEditsStillCompletesItsTurns(t *testing.T) {
	const reason = "This login is for unmodified requests only."

	forEach(t, []agent{claude, codex}, func(t *testing.T, a agent) {
		for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden} {
			t.Run(http.StatusText(status), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, 0)
				w.logIn()
				w.lore("remember", "The kiln is called Bertha.")
				w.model.refuseEdits(standin.Reply{Status: status, Body: `{"type":"error","error":{"type":"invalid_request_error","message":"` + reason + `"}}`})

				turn := w.begin(a, "What is in stock?", a.runs("cat stock.txt"), says("There are teapots."))

				if n := w.model.count().refusals; n != 1 {
					t.Errorf("the provider refused %d edited requests, want only the first", n)
				}
				if h := turn.last().Header; h.Get("Authorization") != "Bearer sk-ant-oat01-dummy" && h.Get("Chatgpt-Account-Id") != "dummy" {
					t.Errorf("the login did not reach the provider: %v", h)
				}
				mustExtend(t, turn.prompts)
				mustLack(t, "the unedited prompt", turn.last().Text(), "Bertha")
				mustHold(t, "what `lore run` told the user", turn.stderr, reason, "gets no memory")
				mustHold(t, "`lore status`", w.lore("status").stdout, reason)
				mustEqual(t, "the record", dialogue(w.onlySession(a)), "person: What is in stock?", "call", "tool: 17 teapots", "model: There are teapots.")
			})
		}
	})
}
