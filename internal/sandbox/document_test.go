package sandbox

import (
	"fmt"
	"strings"
	"testing"
)

// Stored packages read this form, so the test must never change.
func TestDocumentIsFrozen(t *testing.T) {
	s, err := ParseSettings([]byte(`{"b": [null, true, 1.50, "\u0041"], "a": {}}`))
	if err != nil {
		t.Fatal(err)
	}
	got := strings.NewReplacer("sandbox.", "", ", Parts:[]sandbox.node(nil)", "").Replace(fmt.Sprintf("%#v", document{"p", newNode(s.parsed)}))
	want := `document{Name:"p", Settings:node{Kind:"object", Key:"", Text:"", Parts:[]node{node{Kind:"list", Key:"b", Text:"", Parts:[]node{` +
		`node{Kind:"null", Key:"", Text:""}, node{Kind:"bool", Key:"", Text:"true"}, ` +
		`node{Kind:"number", Key:"", Text:"1.50"}, node{Kind:"string", Key:"", Text:"A"}}}, node{Kind:"object", Key:"a", Text:""}}}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
