package login

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichRedirectsAreFollowed(t *testing.T) {
	for route, followed := range map[string]bool{
		"http://example.com/a https://example.com/a":        true,
		"https://example.com/a https://EXAMPLE.com:443/b":   true,
		"https://example.com/a http://example.com/a":        false,
		"https://example.com/a https://example.com:8443/a":  false,
		"https://example.com/a https://other.example.com/a": false,
		"http://example.com/a https://example.org/a":        false,
	} {
		from, to, _ := strings.Cut(route, " ")
		get := func(address string) *http.Request {
			return httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		}
		assert.Equal(t, followed, checkRedirect(get(to), []*http.Request{get(from)}) == nil, route)
	}
}

func TestARedirectTakesNoKeyToAnotherServer(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("the other server was asked for %s", request.URL)
	}))
	defer other.Close()
	own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		assert.Empty(t, request.Referer())
		to := other.URL + request.RequestURI
		if request.URL.Path == "/loop" {
			to = request.RequestURI
		}
		http.Redirect(w, request, to, http.StatusTemporaryRedirect)
	}))
	defer own.Close()
	for path, cause := range map[string]string{"/away": "another server", "/loop": "too many times"} {
		_, err := fetchToken(t.Context(), strings.Replace(own.URL, "//", "//user:s3cret@", 1)+path+"?key=s3cret")
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}
