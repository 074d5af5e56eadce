package replay

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
)

// front answers for the copies' namespaces. A list of all namespaces has their objects in its first pages, and
// the real server's in the last. A watch of all is the real server's alone: nothing changes in a copy's namespace.
func (h *Host) front() http.Handler {
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(h.management.address) },
		Transport: h.management.client.Transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		r, err := h.management.parse(incoming)
		h.mu.Lock()
		plane, planes := h.planeIn[r.namespace], h.planes
		h.mu.Unlock()
		if plane != nil {
			plane.ServeHTTP(w, incoming)
			return
		}
		query := incoming.URL.Query()
		if token := query.Get("continue"); err == nil && r.isList() && r.namespace == "" && (token == "" || strings.HasPrefix(token, tokenPrefix)) {
			var items []*item
			for _, plane := range planes {
				found, _ := plane.find(r)
				items = append(items, found...)
			}
			if page, next := r.page(items); len(page) > 0 {
				r.sendList(w, page, h.management.version, tokenPrefix+strconv.Itoa(next))
				return
			}
			query.Del("continue")
			incoming.URL.RawQuery = query.Encode()
		}
		proxy.ServeHTTP(w, incoming)
	})
}
