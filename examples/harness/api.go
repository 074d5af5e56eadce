package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Banner asks for a text to be shown at the login prompt of every node.
type Banner struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec struct {
		Text string `json:"text"`
	} `json:"spec"`
	Status struct {
		// ObservedGeneration is the one whose objects have been applied, and all others pruned.
		ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	} `json:"status,omitzero"`
}

// BannerList is a list of Banners.
type BannerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Banner `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (b *Banner) DeepCopyObject() runtime.Object {
	copied := *b
	b.DeepCopyInto(&copied.ObjectMeta)
	return &copied
}

// DeepCopyObject implements [runtime.Object].
func (l *BannerList) DeepCopyObject() runtime.Object {
	copied := &BannerList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: slices.Clone(l.Items)}
	for i := range l.Items {
		l.Items[i].DeepCopyInto(&copied.Items[i].ObjectMeta)
	}
	return copied
}

func addBanners(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "example.test", Version: "v1"}
	scheme.AddKnownTypes(version, &Banner{}, &BannerList{})
	metav1.AddToGroupVersion(scheme, version)
}

// validator is the webhook.
type validator struct{}

func (validator) ValidateCreate(_ context.Context, banner *Banner) (admission.Warnings, error) {
	if strings.ContainsFunc(banner.Spec.Text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		return nil, errors.New("spec.text has a control character, which a terminal would obey")
	}
	return nil, nil
}

func (v validator) ValidateUpdate(ctx context.Context, _, banner *Banner) (admission.Warnings, error) {
	return v.ValidateCreate(ctx, banner)
}

func (validator) ValidateDelete(context.Context, *Banner) (admission.Warnings, error) {
	return nil, nil
}
