//go:build !unix

package safetensors

import "os"

// mapFile reads the file instead: Windows would not let a mapped one be replaced.
func mapFile(file *os.File, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := file.ReadAt(data, 0)
	return data, err
}

func release([]byte) {}

func unmap([]byte) error { return nil }
