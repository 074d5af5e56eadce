package controlplane

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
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

// auditPolicy leaves out the API server itself, and administrators' reads, which are most requests. It logs no body.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
- {level: None, users: ["system:apiserver"]}
- {level: None, userGroups: ["system:masters"], verbs: [get, list, watch]}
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

type auditEvent struct {
	Verb, RequestURI, UserAgent string
	RequestReceivedTimestamp    time.Time
	User, ImpersonatedUser      struct {
		Username string
		Groups   []string
	}
	ObjectRef      struct{ Resource, Name string }
	ResponseStatus struct {
		Code    int
		Message string
	}
}

func (p *ControlPlane) eachAudited(do func(auditEvent)) error {
	log, err := os.Open(filepath.Join(p.group.folder, auditLogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	for events := json.NewDecoder(log); ; {
		var event auditEvent
		if err := events.Decode(&event); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // a line is being written
			return nil
		} else if err != nil {
			return err
		}
		do(event)
	}
}

// Refusals are those of others than administrators.
func (p *ControlPlane) Refusals() (refusals []Refusal, err error) {
	err = p.eachAudited(func(e auditEvent) {
		if e.ResponseStatus.Code == http.StatusForbidden && p.readiness.at(e.RequestReceivedTimestamp) && !slices.Contains(e.User.Groups, "system:masters") {
			path, _, _ := strings.Cut(e.RequestURI, "?")
			refusals = append(refusals, Refusal{e.User.Username, e.Verb, path, e.ResponseStatus.Message})
		}
	})
	return refusals, err
}

// Logs returns, by file name, the audit log with one short line for each request, and each server's own log.
func (p *ControlPlane) Logs() (map[string][]byte, error) {
	var trail []byte
	err := p.eachAudited(func(e auditEvent) {
		program, _, _ := strings.Cut(e.UserAgent, "/")
		if e.ObjectRef.Resource == "secrets" { // a complaint may quote a value
			e.ResponseStatus.Message = ""
		}
		if e.Verb == "create" {
			e.RequestURI += " " + e.ObjectRef.Name
		}
		trail = fmt.Appendf(trail, "%s %s (%s) %s %s: %d %s\n", e.RequestReceivedTimestamp.Format("15:04:05.000"),
			cmp.Or(e.ImpersonatedUser.Username, e.User.Username), program, e.Verb, e.RequestURI, e.ResponseStatus.Code, e.ResponseStatus.Message)
	})
	logs := map[string][]byte{auditLogFile: trail}
	for name, program := range p.options.Programs {
		var readErr error
		logs[name+".log"], readErr = os.ReadFile(p.group.logPath(filepath.Base(program)))
		err = errors.Join(err, readErr)
	}
	return logs, err
}
