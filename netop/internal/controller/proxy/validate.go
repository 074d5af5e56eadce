package proxy

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/internal/redact"
)

// everything is the noProxy that bypasses the proxy for every host.
const everything = "*"

func validate(spec configv1.ProxySpec) error {
	if !isInUse(spec) {
		return nil
	}
	var problems []string
	note := func(field string, err error) {
		if err != nil {
			problems = append(problems, fmt.Sprintf("spec.%s %v", field, err))
		}
	}
	if spec.HTTPProxy == "" && spec.HTTPSProxy == "" {
		note("noProxy", errors.New("needs spec.httpProxy or spec.httpsProxy"))
	}
	note("httpProxy", checkProxy(spec.HTTPProxy, "http"))
	note("httpsProxy", checkProxy(spec.HTTPSProxy, "http", "https"))
	if spec.NoProxy != "" && spec.NoProxy != everything {
		for item := range strings.SplitSeq(spec.NoProxy, ",") {
			note("noProxy", checkBypass(strings.TrimSpace(item)))
		}
	}
	for i, endpoint := range spec.ReadinessEndpoints {
		_, _, err := route(spec, endpoint)
		note(fmt.Sprintf("readinessEndpoints[%d]", i), err)
	}
	if len(problems) > 0 {
		return fmt.Errorf("invalid Proxy/cluster: %s; correct it with 'oc edit proxy cluster'", strings.Join(problems, "; "))
	}
	return nil
}

// parseURL quotes nothing in its errors: in a malformed URL any part may be the password.
func parseURL(text string, schemes ...string) (*url.URL, error) {
	parsed, err := url.ParseRequestURI(text)
	switch {
	case err != nil:
		return nil, errors.New("is not a URL such as http://user:password@host:3128 (percent-encode any special character in the password)")
	case !slices.Contains(schemes, parsed.Scheme):
		return nil, fmt.Errorf("must begin with %s://", strings.Join(schemes, ":// or "))
	case parsed.Hostname() == "":
		return nil, errors.New("has no host")
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return nil, errors.New("has a port outside 1-65535")
	}
	return parsed, nil
}

func checkProxy(text string, schemes ...string) error {
	if text == "" {
		return nil
	}
	parsed, err := parseURL(text, schemes...)
	// In http://user:123/456@host the start of the password would pass for a port.
	if err == nil && strings.Contains(parsed.Path+parsed.RawQuery, "@") {
		return errors.New("has an @ after its host (percent-encode any special character in the password)")
	}
	return err
}

func checkBypass(item string) error {
	domain := strings.TrimSuffix(strings.TrimPrefix(item, "."), ".")
	if _, _, err := net.ParseCIDR(item); err == nil || net.ParseIP(item) != nil || len(validation.IsDNS1123Subdomain(domain)) == 0 {
		return nil
	}
	if item == "" {
		return errors.New("has an empty item (remove the extra comma)")
	}
	return fmt.Errorf("has %q, which is not a lower-case domain, an IP address or a CIDR", redact.Text(item))
}

// route returns a readiness endpoint and the proxy that leads to it.
func route(spec configv1.ProxySpec, text string) (endpoint *url.URL, proxy string, err error) {
	switch endpoint, err = parseURL(text, "http", "https"); {
	case err != nil:
		return nil, "", err
	case endpoint.Scheme == "https" && spec.HTTPSProxy != "":
		return endpoint, spec.HTTPSProxy, nil
	case spec.HTTPProxy == "":
		return nil, "", errors.New("needs spec.httpProxy")
	default:
		return endpoint, spec.HTTPProxy, nil
	}
}
