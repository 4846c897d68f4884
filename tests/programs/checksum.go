// Two calls that are too big to be inlined as a rule. One is hot, and the other hardly runs.
package main

import "fmt"

var table [256]uint32

//go:noinline
func reseed(seed uint32) uint32 {
	return seed*2654435761 + 1
}

// It makes calls, so it has a frame, and its caller is in the chain.
func hotStep(sum uint32, data []byte) uint32 {
	for _, each := range data {
		sum = sum>>8 ^ table[byte(sum)^each]
	}
	if sum == 0 {
		sum = reseed(reseed(sum))
	}
	return sum
}

func coldStep(sum uint32) uint32 {
	return reseed(reseed(sum))
}

func small(sum uint32) uint32 {
	return sum<<1 | sum>>31
}

func main() {
	sum, data := coldStep(1), []byte("the quick brown fox")
	for i := range table {
		table[i] = reseed(uint32(i))
	}
	for round := 0; round < 10000000; round++ {
		sum = small(hotStep(sum, data))
	}
	fmt.Println(sum)
}
