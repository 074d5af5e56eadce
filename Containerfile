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
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w -X main.version=${VERSION}" -o /netop ./cmd/netop
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /netop-companions ./cmd/netop-companions

FROM ${BASE}
COPY --from=build /netop /usr/bin/netop
COPY --from=build /netop-companions /usr/bin/netop-companions
COPY LICENSE /licenses/LICENSE
RUN ln -s netop /usr/bin/cluster-network-operator \
 && ln -s netop /usr/bin/cluster-network-check-endpoints \
 && ln -s netop /usr/bin/cluster-network-check-target
CMD ["/usr/bin/netop"]
