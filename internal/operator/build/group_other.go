//go:build !unix

package build

import "os/exec"

func endWithChildren(*exec.Cmd) {}
