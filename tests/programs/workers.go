// Goroutines that compute, allocate and talk over a pipe, while the runtime preempts them by signal.
package main

import (
	"fmt"
	"io"
	"os"
	"sort"
)

func crunch(seed int, out io.Writer) {
	sum := 0
	for round := 0; round < 40; round++ {
		numbers := make([]int, 20000)
		for i := range numbers {
			seed = seed * 48271 % 2147483647
			numbers[i] = seed
		}
		sort.Ints(numbers)
		sum += numbers[round]
	}
	fmt.Fprintln(out, sum)
}

func main() {
	const workers = 4
	reader, writer, _ := os.Pipe()
	for seed := 1; seed <= workers; seed++ {
		go crunch(seed, writer)
	}
	total := 0
	for i := 0; i < workers; i++ {
		var sum int
		if _, err := fmt.Fscanln(reader, &sum); err != nil {
			panic(err)
		}
		total += sum
	}
	fmt.Println(total)
}
