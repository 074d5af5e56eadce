// Package render turns an [Input] into the objects of a cluster's network.
//
// It is pure: no client, clock or environment, and the same input gives the
// same objects in the same order. Each operand, such as Multus, is a [Component]. netop.Render
// runs the built-in ones, and netop.RenderWith an embedder's too; [Render] runs
// exactly those given. Write a component in Go, or make one from manifests
// with [Templates].
//
// # Releases
//
// A [Release] is an OpenShift version and the operands' images. [ReadRelease] reads one from the list in a release
// image, and [ImagesByTag] takes the images from any other source. In a test, envtest.Release makes one up.
package render
