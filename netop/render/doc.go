// Package render turns an [Input] into the objects of a cluster's network.
//
// It is pure: no client, clock or environment, and the same input gives the
// same objects in the same order. Each operand is a [Component]. netop.Render
// runs the built-in ones, and netop.RenderWith an embedder's too; [Render] runs
// exactly those given. Write a component in Go, or make one from manifests
// with [Templates].
package render
