package main_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
)

var _ = DescribeTable("The programs that pods run name what is wrong with", func(env, args, mention string) {
	expectFailure(invocation{env: strings.Fields(env)}.run(strings.Fields(args)...), mention)
},
	Entry(nil, "", "probe-mtu --name=mtu", "--namespace"),
	Entry(nil, "", "probe-mtu --namespace=a", "--name "),
	Entry(nil, "", "probe-mtu --namespace=a --name=mtu", "--kubeconfig is required"),
	Entry(nil, "KUBECONFIG=absent", "probe-mtu --namespace=a --name=mtu", "absent: no such file"),
	Entry(nil, "POD_NAMESPACE=a", "check-endpoints", "POD_NAME "),
	Entry(nil, "POD_NAME=a", "check-endpoints", "POD_NAMESPACE"),
	Entry(nil, "POD_NAME=a POD_NAMESPACE=a", "check-endpoints --interval=0", "--interval"),
	Entry(nil, "POD_NAME=a POD_NAMESPACE=a", "check-endpoints", "--kubeconfig is required"),
	Entry(nil, "", "check-target --listen=127.0.0.1", "--listen"),
)
