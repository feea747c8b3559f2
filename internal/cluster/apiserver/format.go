package apiserver

import (
	"mime"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"

	"github.com/reconsim/reconsim/internal/cluster/memo"
)

const (
	asTable        = "Table"
	asMetadata     = "PartialObjectMetadata"
	asMetadataList = "PartialObjectMetadataList"
)

// format is how a client wants its reply.
type format struct {
	mediaType string
	// as is the kind to turn the reply into, if any.
	as schema.GroupVersionKind
	// include is how much of each object goes with the rows of a table.
	include metav1.IncludeObjectPolicy
}

var (
	mediaTypes  = []string{runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf}
	serializers = []runtime.SerializerInfo{
		{MediaType: runtime.ContentTypeJSON, MediaTypeType: "application", MediaTypeSubType: "json", StreamSerializer: &runtime.StreamSerializerInfo{}},
		{MediaType: runtime.ContentTypeYAML, MediaTypeType: "application", MediaTypeSubType: "yaml"},
		{MediaType: runtime.ContentTypeProtobuf, MediaTypeType: "application", MediaTypeSubType: "vnd.kubernetes.protobuf", StreamSerializer: &runtime.StreamSerializerInfo{}},
	}
)

// offer implements negotiation.EndpointRestrictions.
type offer struct {
	accept string
	custom bool
}

func (o offer) AllowsMediaTypeTransform(_, subtype string, target *schema.GroupVersionKind) bool {
	text := subtype == "json" || subtype == "yaml"
	switch {
	case target == nil:
		return text || !o.custom
	case target.Group != metav1.GroupName || target.Version != "v1" && target.Version != "v1beta1":
		return false
	}
	return target.Kind == asTable && text || target.Kind == asMetadata || target.Kind == asMetadataList
}

func (offer) AllowsServerVersion(version string) bool {
	return version == metav1.SchemeGroupVersion.Version
}

func (offer) AllowsStreamSchema(schema string) bool { return schema == "watch" }

var formats = memo.New[offer, format](64)

func (q *request) negotiate() error {
	o := offer{accept: q.http.Header.Get("Accept"), custom: q.body.Custom}
	chosen, err := formats.Do(o, func() (format, error) {
		options, ok := negotiation.NegotiateMediaTypeOptions(o.accept, serializers, o)
		if !ok {
			return format{}, negotiation.NewNotAcceptableError(mediaTypes)
		}
		f := format{mediaType: options.Accepted.MediaType}
		if options.Convert != nil {
			f.as = *options.Convert
		}
		return f, nil
	})
	if err != nil {
		return err
	}
	if chosen.as.Kind == asTable {
		chosen.include = metav1.IncludeObjectPolicy(q.http.URL.Query().Get("includeObject"))
	}
	q.format = chosen
	return nil
}

// contentType returns the media type of the body, if it is one of those accepted.
func (q *request) contentType(accepted []string) (string, error) {
	header := q.http.Header.Get("Content-Type")
	if header == "" && accepted[0] == runtime.ContentTypeJSON {
		return runtime.ContentTypeJSON, nil
	}
	if slices.Contains(accepted, header) {
		return header, nil
	}
	if mediaType, _, err := mime.ParseMediaType(header); err == nil && slices.Contains(accepted, mediaType) {
		return mediaType, nil
	}
	return "", negotiation.NewUnsupportedMediaTypeError(accepted)
}
