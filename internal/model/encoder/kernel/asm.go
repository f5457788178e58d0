//go:build (amd64 || arm64) && !purego

package kernel

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var accelerated = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2 && cpu.X86.HasFMA

// tile multiplies TileRows rows of a matrix, each depth long, with a panel.
//
//go:noescape
func tile(dst *Row, matrix *float32, stride int, src *Row, depth int, bias *float32)

// halfTile is tile for the first half of the lanes. It clears the others.
//
//go:noescape
func halfTile(dst *Row, matrix *float32, stride int, src *Row, depth int, bias *float32)

//go:noescape
func gelu(x *Row, rows int)

//go:noescape
func softmax(x *Row, rows int, scale float32)

// addNorm takes 1/rows as share.
//
//go:noescape
func addNorm(x, add *Row, rows int, gain, bias *float32, share, epsilon float32)

// dots needs a length that is a multiple of 32.
//
//go:noescape
func dots(query *int8, length int, matrix *int8, stride int, out *int32, rows int)
