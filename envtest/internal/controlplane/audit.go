package controlplane

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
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
			Verb, RequestURI string
			User             struct{ Username string }
			ResponseStatus   struct {
				Code    int
				Message string
			}
		}
		if err := events.Decode(&event); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // a line is being written
			return refusals, nil
		} else if err != nil {
			return nil, err
		}
		if event.ResponseStatus.Code == http.StatusForbidden {
			path, _, _ := strings.Cut(event.RequestURI, "?")
			refusals = append(refusals, Refusal{event.User.Username, event.Verb, path, event.ResponseStatus.Message})
		}
	}
}
