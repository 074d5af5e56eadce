package cincinnati

// The reasons of the RetrievedUpdates condition that depend on the response.
const (
	RemoteFailed    = "RemoteFailed"
	ResponseFailed  = "ResponseFailed"
	ResponseInvalid = "ResponseInvalid"
	VersionNotFound = "VersionNotFound"
)

// Error says why there are no updates to offer.
type Error struct {
	Reason string
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }
