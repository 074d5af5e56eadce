// Package operand lists the built-in operands, each of which has a folder here.
package operand

import (
	"example.com/netop/internal/operand/publicroles"
	"example.com/netop/render"
)

// All returns the operands in the order of upstream's inventory.
func All() []render.Component {
	return []render.Component{
		{Name: "public roles", Render: publicroles.Render},
	}
}
