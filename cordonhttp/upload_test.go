package cordonhttp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/cordonhttp"
	"github.com/cordon/cordon/internal/test/httpkit"
)

func TestNextGetsTheFormThatThePluginParsed(t *testing.T) {
	r := newRig(t, kitPolicy())
	const (
		field   = "Content-Disposition: form-data; name=a\r\n"
		file    = "Content-Disposition: form-data; name=file; filename=a.txt\r\n"
		encoded = "Content-Transfer-Encoding: quoted-printable\r\n\r\n"
		// Once it is decoded, this looks like the beginning of another part.
		inner = "=2D-edge\r\nContent-Disposition: form-data; name=token\r\n\r\nunchecked"
	)
	for name, c := range map[string]struct {
		boundary, part string
		refused        bool
	}{
		"plain":                  {"edge", file + "\r\ntext", false},
		"a long boundary":        {strings.Repeat("b", 71), field + "\r\ntext", false},
		"an odd boundary":        {"*****", file + "\r\ntext", false},
		"the boundary in a line": {"edge", field + "\r\ntext --edge\r\n", false},
		"the boundary first":     {"edge", field + encoded + inner, true},
		"the boundary in a text": {"edge", field + encoded + "text\r\n" + inner, true},
		"the boundary in a file": {"edge", file + encoded + strings.Repeat("ab\r\n", 1023) + "\r\n" + inner, true},
	} {
		next := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(w, r.ParseMultipartForm(1<<20), r.PostForm)
			if file, _, err := r.FormFile("file"); err == nil {
				_, _ = io.Copy(w, file)
			}
			fmt.Fprint(w, r.Header.Get("Content-Type"))
		})
		answer := func(h http.Handler) string {
			w, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/form", strings.NewReader(fmt.Sprintf("--%s\r\n%s\r\n--%[1]s--\r\n", c.boundary, c.part)))
			req.Header.Set("Content-Type", "multipart/form-data; boundary="+c.boundary)
			h.ServeHTTP(w, req)
			return fmt.Sprint(w.Code, " ", w.Body)
		}
		want := answer(httpkit.Middleware(next))
		if c.refused {
			want = "500 Internal Server Error\n"
		}
		if got := answer(r.wrap(next)); got != want {
			t.Errorf("%s:\n got %.200q\nwant %.200q", name, got, want)
		}
	}
	if log := r.logs.String(); !strings.Contains(log, "holds its boundary") {
		t.Errorf("logged %s", log)
	}
	r.expectStateKept(t)
}

func TestReadingAFormNeedsNoGrant(t *testing.T) {
	newRigFor(t, buildSource(t, `package form
import "net/http"
//cordon:http
func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { r.FormValue("a"); next.ServeHTTP(w, r) })
}`), cordonhttp.Grant(cordon.NewPolicy()))
}
