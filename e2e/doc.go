// Package e2e holds the tests that run on real nodes. They need root, and run only with NETOP_E2E=1.
package e2e
