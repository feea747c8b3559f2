package openapi

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/remote/store"
)

const tokenLife = time.Hour

const (
	tokenRole     role = "token"
	tokenTypeRole role = "token type"
	lifeRole      role = "life"
)

// oauth is the token endpoint of RFC 6749, which documents seldom describe.
var oauth = &operation{Does: issueToken, Status: http.StatusOK, Reply: &envelope{Marks: []mark{
	{[]string{"access_token"}, tokenRole}, {[]string{"refresh_token"}, tokenRole}, {[]string{"token_type"}, tokenTypeRole}, {[]string{"expires_in"}, lifeRole},
}}}

func tokenEnvelope(body *shape) *envelope {
	path, inner := unwrap(body, "", nil)
	e := &envelope{Blank: success(body, "")}
	roles := roleNames{{tokenRole, "accesstoken refreshtoken idtoken token jwt"}, {tokenTypeRole, "tokentype"}, {lifeRole, "expiresin refreshexpiresin"}}
	for _, name := range inner.names() {
		if r := roles.of(name); r != "" {
			e.Marks = append(e.Marks, mark{append(slices.Clip(path), name), r})
		}
	}
	return e
}

// asksForToken reports whether a call goes to an OAuth token endpoint.
func (c *call) asksForToken() bool {
	fields, _ := c.body.(store.Document)
	return c.Method == http.MethodPost && (fields["grant_type"] != nil && strings.HasSuffix(squash(c.path.last()), "token") ||
		slices.ContainsFunc(c.model.TokenPaths, func(t template) bool { return t.matches(c.path) }))
}

// issueToken answers with a JWT, since some clients read its expiry. Nothing checks it later.
func (c *call) issueToken() result {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	claims := fmt.Sprintf(`{"sub":"reconsim","exp":%d}`, time.Now().Add(tokenLife).Unix())
	token := encode(`{"alg":"HS256","typ":"JWT"}`) + "." + encode(claims) + "." + encode("unsigned")
	return result{status: c.op.Status, body: c.op.Reply.around(nil, map[role]any{tokenRole: token, tokenTypeRole: "Bearer", lifeRole: int(tokenLife.Seconds())})}
}
