---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: namespacenetworkpolicies.network.kubesphere.io
spec:
  group: network.kubesphere.io
  names:
    categories:
    - networking
    kind: NamespaceNetworkPolicy
    listKind: NamespaceNetworkPolicyList
    plural: namespacenetworkpolicies
    shortNames:
    - nsnp
    singular: namespacenetworkpolicy
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NamespaceNetworkPolicy lists the traffic that all pods of its
          namespace may receive and send.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec holds allow lists. In a direction that is restricted,
              all else is denied.
            properties:
              egress:
                description: Egress is the traffic that may go out. An empty list
                  allows none.
                items:
                  description: EgressRule allows traffic that matches both a peer
                    and a port.
                  properties:
                    action:
                      description: Action is refused. Were it dropped, a Deny rule
                        in Calico's format would allow everything.
                      type: string
                      x-kubernetes-validations:
                      - message: 'Calico''s format is not supported: a rule can only
                          allow'
                        rule: "false"
                    from:
                      description: From is refused. Were it dropped, the rule would
                        have no effect.
                      items:
                        description: Refused is the type of fields that are declared
                          only so that the API server does not drop them in silence.
                        type: object
                      type: array
                      x-kubernetes-validations:
                      - message: an egress rule names its peers in to
                        rule: "false"
                    ports:
                      description: 'Ports are those of the destination. Empty: a Service''s
                        target ports, and any port of other peers.'
                      items:
                        description: Port is a port, a range of them, or all those
                          of a protocol.
                        properties:
                          endPort:
                            description: EndPort is the last of a range that begins
                              at Port.
                            format: int32
                            maximum: 65535
                            type: integer
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            description: 'Port is a number, or the name of a container''s
                              port. Absent: all.'
                            maxLength: 15
                            pattern: ^[a-z0-9]+(-[a-z0-9]+)*$
                            x-kubernetes-int-or-string: true
                          protocol:
                            default: TCP
                            description: Protocol is TCP when empty.
                            enum:
                            - TCP
                            - UDP
                            - SCTP
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - fieldPath: .endPort
                          message: needs a numeric port that is no greater
                          rule: '!has(self.endPort) || has(self.port) && type(self.port)
                            == int && self.endPort >= self.port'
                        - fieldPath: .port
                          message: must be 1 to 65535, or a port name
                          rule: '!has(self.port) || (type(self.port) == int ? self.port
                            >= 1 && self.port <= 65535 : self.port.matches(''[a-z]''))'
                        - message: 'has an unknown field: the fields are protocol,
                            port and endPort'
                          rule: 'size(dyn(self)) == (has(self.protocol) ? 1 : 0) +
                            (has(self.port) ? 1 : 0) + (has(self.endPort) ? 1 : 0)'
                      maxItems: 256
                      type: array
                    to:
                      description: 'To are the destinations. Empty: none, so the rule
                        allows nothing.'
                      items:
                        description: Peer is the other end of a connection. Exactly
                          one field is set.
                        maxProperties: 1
                        minProperties: 1
                        properties:
                          ipBlock:
                            description: IPBlock is a range of addresses.
                            properties:
                              cidr:
                                description: CIDR is such as 192.0.2.0/24 or 2001:db8::/32.
                                maxLength: 43
                                type: string
                                x-kubernetes-validations:
                                - message: must be a CIDR
                                  rule: isCIDR(self)
                              except:
                                description: Except are ranges strictly inside CIDR
                                  that are left out.
                                items:
                                  maxLength: 43
                                  type: string
                                maxItems: 16
                                type: array
                            required:
                            - cidr
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                            - fieldPath: .except
                              message: must be strictly inside cidr
                              rule: '!has(self.except) || !has(self.cidr) || !isCIDR(self.cidr)
                                || self.except.all(e, isCIDR(e) && cidr(self.cidr).containsCIDR(e))'
                            - fieldPath: .except
                              message: must be strictly inside cidr
                              rule: '!has(self.except) || !has(self.cidr) || !isCIDR(self.cidr)
                                || self.except.all(e, !isCIDR(e) || cidr(e).prefixLength()
                                != cidr(self.cidr).prefixLength())'
                            - message: 'has an unknown field: the fields are cidr
                                and except'
                              rule: 'size(dyn(self)) == (has(self.cidr) ? 1 : 0) +
                                (has(self.except) ? 1 : 0)'
                          namespace:
                            description: Namespace stands for all of its pods.
                            maxProperties: 1
                            properties:
                              name:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          service:
                            description: Service stands for the pods that it selects.
                            maxProperties: 2
                            properties:
                              name:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              namespace:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - name
                            - namespace
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: 'has an unknown field: the fields are namespace,
                            service and ipBlock'
                          rule: 'size(dyn(self)) == (has(self.__namespace__) ? 1 :
                            0) + (has(self.service) ? 1 : 0) + (has(self.ipBlock)
                            ? 1 : 0)'
                      maxItems: 128
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: 'has an unknown field: the fields are to and ports'
                    rule: 'size(dyn(self)) == (has(self.to) ? 1 : 0) + (has(self.ports)
                      ? 1 : 0)'
                maxItems: 32
                type: array
              ingress:
                description: Ingress is the traffic that may come in. An empty list
                  allows none.
                items:
                  description: IngressRule allows traffic that matches both a peer
                    and a port.
                  properties:
                    action:
                      description: Action is refused. Were it dropped, a Deny rule
                        in Calico's format would allow everything.
                      type: string
                      x-kubernetes-validations:
                      - message: 'Calico''s format is not supported: a rule can only
                          allow'
                        rule: "false"
                    from:
                      description: 'From are the sources. Empty: any.'
                      items:
                        description: Peer is the other end of a connection. Exactly
                          one field is set.
                        maxProperties: 1
                        minProperties: 1
                        properties:
                          ipBlock:
                            description: IPBlock is a range of addresses.
                            properties:
                              cidr:
                                description: CIDR is such as 192.0.2.0/24 or 2001:db8::/32.
                                maxLength: 43
                                type: string
                                x-kubernetes-validations:
                                - message: must be a CIDR
                                  rule: isCIDR(self)
                              except:
                                description: Except are ranges strictly inside CIDR
                                  that are left out.
                                items:
                                  maxLength: 43
                                  type: string
                                maxItems: 16
                                type: array
                            required:
                            - cidr
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                            - fieldPath: .except
                              message: must be strictly inside cidr
                              rule: '!has(self.except) || !has(self.cidr) || !isCIDR(self.cidr)
                                || self.except.all(e, isCIDR(e) && cidr(self.cidr).containsCIDR(e))'
                            - fieldPath: .except
                              message: must be strictly inside cidr
                              rule: '!has(self.except) || !has(self.cidr) || !isCIDR(self.cidr)
                                || self.except.all(e, !isCIDR(e) || cidr(e).prefixLength()
                                != cidr(self.cidr).prefixLength())'
                            - message: 'has an unknown field: the fields are cidr
                                and except'
                              rule: 'size(dyn(self)) == (has(self.cidr) ? 1 : 0) +
                                (has(self.except) ? 1 : 0)'
                          namespace:
                            description: Namespace stands for all of its pods.
                            maxProperties: 1
                            properties:
                              name:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          service:
                            description: Service stands for the pods that it selects.
                            maxProperties: 2
                            properties:
                              name:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              namespace:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - name
                            - namespace
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: 'has an unknown field: the fields are namespace,
                            service and ipBlock'
                          rule: 'size(dyn(self)) == (has(self.__namespace__) ? 1 :
                            0) + (has(self.service) ? 1 : 0) + (has(self.ipBlock)
                            ? 1 : 0)'
                      maxItems: 128
                      type: array
                    ports:
                      description: 'Ports are those of this namespace''s pods. Empty:
                        any.'
                      items:
                        description: Port is a port, a range of them, or all those
                          of a protocol.
                        properties:
                          endPort:
                            description: EndPort is the last of a range that begins
                              at Port.
                            format: int32
                            maximum: 65535
                            type: integer
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            description: 'Port is a number, or the name of a container''s
                              port. Absent: all.'
                            maxLength: 15
                            pattern: ^[a-z0-9]+(-[a-z0-9]+)*$
                            x-kubernetes-int-or-string: true
                          protocol:
                            default: TCP
                            description: Protocol is TCP when empty.
                            enum:
                            - TCP
                            - UDP
                            - SCTP
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - fieldPath: .endPort
                          message: needs a numeric port that is no greater
                          rule: '!has(self.endPort) || has(self.port) && type(self.port)
                            == int && self.endPort >= self.port'
                        - fieldPath: .port
                          message: must be 1 to 65535, or a port name
                          rule: '!has(self.port) || (type(self.port) == int ? self.port
                            >= 1 && self.port <= 65535 : self.port.matches(''[a-z]''))'
                        - message: 'has an unknown field: the fields are protocol,
                            port and endPort'
                          rule: 'size(dyn(self)) == (has(self.protocol) ? 1 : 0) +
                            (has(self.port) ? 1 : 0) + (has(self.endPort) ? 1 : 0)'
                      maxItems: 256
                      type: array
                    to:
                      description: To is refused. Were it dropped, the rule would
                        allow any source.
                      items:
                        description: Refused is the type of fields that are declared
                          only so that the API server does not drop them in silence.
                        type: object
                      type: array
                      x-kubernetes-validations:
                      - message: an ingress rule names its peers in from
                        rule: "false"
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: 'has an unknown field: the fields are from and ports'
                    rule: 'size(dyn(self)) == (has(self.from) ? 1 : 0) + (has(self.ports)
                      ? 1 : 0)'
                maxItems: 32
                type: array
              podSelector:
                description: PodSelector is refused. Were it dropped, what is meant
                  for some pods would be allowed to all.
                type: object
                x-kubernetes-validations:
                - message: a policy covers all pods of its namespace
                  rule: "false"
              policyTypes:
                description: PolicyTypes are further directions to restrict. One that
                  has a list always is, and so is Ingress if neither has.
                items:
                  description: |-
                    PolicyType string describes the NetworkPolicy type
                    This type is beta-level in 1.8
                  enum:
                  - Ingress
                  - Egress
                  type: string
                type: array
              selector:
                description: Selector is refused. Were it dropped, a policy in Calico's
                  format would cover every pod.
                type: string
                x-kubernetes-validations:
                - message: 'Calico''s format is not supported: a policy covers all
                    pods of its namespace'
                  rule: "false"
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: 'has an unknown field: the fields are ingress, egress and policyTypes'
              rule: 'size(dyn(self)) == (has(self.ingress) ? 1 : 0) + (has(self.egress)
                ? 1 : 0) + (has(self.policyTypes) ? 1 : 0)'
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name: network-isolate is reserved for namespace isolation'
          optionalOldSelf: true
          rule: oldSelf.hasValue() || self.metadata.name != 'network-isolate'
        - message: 'metadata.name: may have at most 240 characters'
          optionalOldSelf: true
          rule: oldSelf.hasValue() || size(self.metadata.name) <= 240
    served: true
    storage: true
