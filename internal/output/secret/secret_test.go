package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestEachSpellingIsHidden(t *testing.T) {
	const value = `Heron4 p@ss&"<Marmot>/+`
	twice := func(text string) string {
		once, _ := json.Marshal(text)
		again, _ := json.Marshal(string(once))
		return string(again)
	}
	set := Of([]string{value, "-----BEGIN KEY-----\nHeron4Marmot1\n-----END KEY-----\n", `{"id": "x", "key": "Heron4Marmot2"}`, "db://app:Heron4%2FMarmot@db", "A=1\nKEY='Heron4Marmot3'\n"})
	for _, text := range []string{
		value, fmt.Sprintf("%q", value), twice(value), url.QueryEscape(value), url.PathEscape(value), url.UserPassword("app", value).String(),
		value[:9] + "...", "key: |\n  -----BEGIN KEY-----\n  Heron4Marmot1\n", "Heron4Marmot2", "Heron4/Marmot", "Heron4Marmot3",
	} {
		if got := set.Hide("<" + text + ">"); strings.Contains(got, "Heron") || strings.Contains(got, "Marmot") || !strings.Contains(got, "(secret ") {
			t.Errorf("%s became %s", text, got)
		}
	}
	for _, text := range []string{
		fmt.Sprintf("%d", []byte(value)), fmt.Sprintf("%#v", []byte(value)), fmt.Sprintf("%x", value),
		base64.StdEncoding.EncodeToString([]byte("a:" + value)), base64.StdEncoding.EncodeToString([]byte("ab:" + value)), base64.URLEncoding.EncodeToString([]byte("abc:" + value)),
	} {
		if got := set.Hide(text); len(got) > len("[]byte{(secret 1)}==") {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestOtherWordsAreLeftAlone(t *testing.T) {
	set := &Set{Public: func(text string) bool { return text == "shop-db" }}
	for _, value := range []string{"start", "1", "shop-db", `{"type": "account"}`} {
		set.Add(value)
	}
	const text = "restarted 1 account of shop-db, which starts"
	if got := set.Hide(text + " with start"); got != text+" with (secret 1)" {
		t.Error(got)
	}
}
