// Package bench measures the real programs, each beside a peer in the same run, and prints the figures as a table.
// docs/performance.md has the latest table and describes the method.
//
//	make bench                    every benchmark
//	make bench RUN='Proxy|Scale'  some of those that need no cluster
//	make bench TESTFLAGS=-short   a tenth of the large sizes, to try a change
//
// A benchmark takes its own samples, so it runs once (-benchtime 1x). It fails if the work was not done right.
// A missed target is only reported, since speed depends on the machine.
//
// Start and Pods need the cluster, which they take for themselves. The others also run under plain go test.
package bench
