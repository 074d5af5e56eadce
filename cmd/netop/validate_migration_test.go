package main_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("validate, half-way through an MTU migration", func(next, verdict string) {
	withMTU := func(mtu string) string { return edited(bothYAML, "genevePort: 6082", mtu) }
	midway := withMTU("mtu: 1400") + "  migration: {mtu: {network: {from: 1400, to: 8900}, machine: {from: 1500, to: 9000}}}\n"
	Expect(validated(withMTU(next), "--previous", fileWith("mid-migration.yaml", midway)).Verdict).To(Equal(verdict))
},
	Entry("accepts finishing it", "mtu: 8900", "ok"),
	Entry("refuses dropping it", "mtu: 1400", "unsafe"),
)
