//go:build !(amd64 || arm64) || purego

package kernel

var accelerated = false

const noAssembly = "kernel: built without assembly"

func tile(*Row, *float32, int, *Row, int, *float32)                 { panic(noAssembly) }
func halfTile(*Row, *float32, int, *Row, int, *float32)             { panic(noAssembly) }
func gelu(*Row, int)                                                { panic(noAssembly) }
func softmax(*Row, int, float32)                                    { panic(noAssembly) }
func addNorm(_, _ *Row, _ int, _, _ *float32, _ float32, _ float32) { panic(noAssembly) }
func dots(*int8, int, *int8, int, *int32, int)                      { panic(noAssembly) }
