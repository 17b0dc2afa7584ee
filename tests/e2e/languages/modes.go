package main

import (
	"bytes"
	"fmt"
	"os"
)

func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

func main() {
	var mode string
	var n, result int
	in, _ := os.Open("/dev/stdin")
	fmt.Fscan(in, &mode, &n)
	switch mode {
	case "recurse":
		result = descend(n)
	case "threads":
		ones := make(chan int)
		for i := 0; i < n; i++ {
			go func() { ones <- 1 }()
			result += <-ones
		}
	case "allocate":
		result = len(bytes.Repeat([]byte{1}, n<<20)) >> 20
	default:
		panic("on purpose")
	}
	fmt.Println(result)
}
