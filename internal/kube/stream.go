package kube

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	restwatch "k8s.io/client-go/rest/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

const (
	asMetadata     = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	acceptMetadata = runtime.ContentTypeProtobuf + asMetadata + "," + runtime.ContentTypeJSON + asMetadata
)

// stream is a watch that its caller decodes. A client's Watch does that in a goroutine
// of its own, with a buffer that stays as large as the largest event so far.
type stream struct {
	frames            io.ReadCloser
	envelope, objects runtime.Decoder
}

// next blocks until there is an event. The error is [io.EOF] if the server has ended the watch.
func (s stream) next() (watch.EventType, runtime.Object, error) {
	return restwatch.NewDecoder(streaming.NewDecoder(s.frames, s.envelope), s.objects).Decode()
}

func (c *Connection) openStream(ctx context.Context, list client.ObjectList, options *client.ListOptions) (stream, error) {
	kind, err := c.GroupVersionKindFor(list)
	if err != nil {
		return stream{}, err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	mapping, err := c.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return stream{}, err
	}
	config, httpClient, answer := rest.CopyConfig(c.config), *c.httpClient, &contentTypeOf{next: c.httpClient.Transport}
	config.QPS, config.RateLimiter, httpClient.Transport = -1, nil, answer // client-go holds no watch back either
	_, isUnstructured := list.(runtime.Unstructured)
	server, err := apiutil.RESTClientForGVK(kind, isUnstructured, isUnstructured, config, c.codecs, &httpClient)
	if err != nil {
		return stream{}, err
	}

	parameters := *options.AsListOptions()
	parameters.Watch = true
	request := server.Get().NamespaceIfScoped(options.Namespace, mapping.Scope.Name() == meta.RESTScopeNameNamespace).
		Resource(mapping.Resource.Resource).SpecificallyVersionedParams(&parameters, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	serializers := c.codecs.WithoutConversion()
	if _, isMetadata := list.(*metav1.PartialObjectMetadataList); isMetadata {
		serializers = metascheme.Codecs.WithoutConversion()
		request.SetHeader("Accept", acceptMetadata)
	} else if isUnstructured {
		serializers = dynamic.ConfigFor(config).NegotiatedSerializer
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return stream{}, err
	}
	mediaType, mediaParameters, _ := mime.ParseMediaType(answer.value) // the next call refuses an empty one
	objects, envelope, framer, err := runtime.NewClientNegotiator(serializers, kind.GroupVersion()).StreamDecoder(mediaType, mediaParameters)
	if err != nil {
		_ = body.Close()
		return stream{}, fmt.Errorf("watching %s: %w", mapping.Resource.GroupResource(), err)
	}
	return stream{frames: framer.NewFrameReader(body), envelope: envelope, objects: objects}, nil
}

// contentTypeOf notes that of the last response, since [rest.Request.Stream] returns only the body.
type contentTypeOf struct {
	next  http.RoundTripper
	value string
}

func (c *contentTypeOf) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err == nil {
		c.value = response.Header.Get("Content-Type")
	}
	return response, err
}
