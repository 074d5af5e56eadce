package controlplane

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const auditPolicyFile, auditLogFile = "audit-policy.yaml", "audit.log"

// auditPolicy leaves out administrators, who are never refused.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
- {level: None, userGroups: ["system:masters"]}
- {level: Metadata}
`

// readiness is when the API server was ready. Until then it may refuse anything, since it
// has yet to read the roles. A real cluster's load balancer would send it no requests.
type readiness struct {
	mu sync.Mutex
	// changes alternate, and the first is to ready.
	changes []time.Time
}

func (r *readiness) set(ready bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ready != (len(r.changes)%2 == 1) {
		r.changes = append(r.changes, time.Now())
	}
}

func (r *readiness) at(moment time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier, _ := slices.BinarySearchFunc(r.changes, moment, time.Time.Compare)
	return earlier%2 == 1
}

// Refusal has the fields of envtest.Refusal, which documents them.
type Refusal struct{ User, Verb, URL, Message string }

// Refusals reads the audit log, which a control plane with a [Host] keeps.
func (p *ControlPlane) Refusals() ([]Refusal, error) {
	log, err := os.Open(filepath.Join(p.group.folder, auditLogFile))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	var refusals []Refusal
	for events := json.NewDecoder(log); ; {
		var event struct {
			Verb, RequestURI         string
			RequestReceivedTimestamp time.Time
			User                     struct{ Username string }
			ResponseStatus           struct {
				Code    int
				Message string
			}
		}
		if err := events.Decode(&event); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // a line is being written
			return refusals, nil
		} else if err != nil {
			return nil, err
		}
		if event.ResponseStatus.Code == http.StatusForbidden && p.readiness.at(event.RequestReceivedTimestamp) {
			path, _, _ := strings.Cut(event.RequestURI, "?")
			refusals = append(refusals, Refusal{event.User.Username, event.Verb, path, event.ResponseStatus.Message})
		}
	}
}
