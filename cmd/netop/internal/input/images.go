package input

import "fmt"

// ImageReferences is the list of a release's images.
type ImageReferences struct {
	// Version is empty in a list that is not part of a release.
	Version string
	// Images are pull specs by the name of their tag.
	Images map[string]string
}

// ImageReferences reads the ImageStream that "oc adm release extract --file=image-references" prints.
func (r *Reader) ImageReferences(path string) (ImageReferences, error) {
	type imageStream struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Spec struct {
			Tags []struct {
				Name string `json:"name"`
				From struct {
					Name string `json:"name"`
				} `json:"from"`
			} `json:"tags"`
		} `json:"spec"`
	}
	var stream found[imageStream]
	err := r.walk([]string{path}, func(o object) (bool, error) {
		if o.Kind != "ImageStream" {
			return false, nil
		}
		var decoded imageStream
		if err := decodeKnown(o.document, &decoded); err != nil {
			return true, err
		}
		return true, stream.set(&decoded, o, "ImageStream", "")
	})
	if err != nil {
		return ImageReferences{}, err
	}
	if stream.value == nil {
		return ImageReferences{}, fmt.Errorf("%s: holds no ImageStream: give a release's image-references file", displayName(path))
	}
	references := ImageReferences{Version: stream.value.Metadata.Name, Images: map[string]string{}}
	for _, tag := range stream.value.Spec.Tags {
		references.Images[tag.Name] = tag.From.Name
	}
	return references, nil
}
