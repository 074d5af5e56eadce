# One image for the operator, the MTU prober and both ends of the connectivity checks:
#
#   podman build -t netop --build-arg VERSION=1.2.3 .
#
# OpenShift's Deployment starts the operator through /bin/bash, and the operator
# publishes /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem. BASE must have both.
ARG BUILDER=golang:1.26
ARG BASE=redhat/ubi9-minimal

FROM ${BUILDER} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
# "certified" links Go's FIPS 140-3 module, and has it on from the start.
ARG GOFIPS140=certified
RUN CGO_ENABLED=0 GOFIPS140=${GOFIPS140} go build -trimpath -ldflags="-s -w -X main.version=${VERSION}" -o /netop ./cmd/netop
RUN CGO_ENABLED=0 GOFIPS140=${GOFIPS140} go build -trimpath -ldflags="-s -w" -o /netop-companions ./cmd/netop-companions
RUN CGO_ENABLED=0 go run -trimpath ./netop/internal/manifests /manifests

FROM ${BASE}
COPY --from=build /netop /usr/bin/netop
COPY --from=build /manifests /manifests
COPY --from=build /netop-companions /usr/bin/netop-companions
COPY LICENSE /licenses/LICENSE
RUN ln -s netop /usr/bin/cluster-network-operator \
 && ln -s netop /usr/bin/cluster-network-check-endpoints \
 && ln -s netop /usr/bin/cluster-network-check-target
LABEL io.openshift.release.operator=true
CMD ["/usr/bin/netop"]
