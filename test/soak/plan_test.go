//go:build e2e

package soak

import (
	"math/rand/v2"
	"regexp"
	"time"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
)

// plan is all that the seed decides about one run.
type plan struct {
	runtime     v1alpha1.Runtime
	onWorkspace bool
	retries     int32
	// longAnswer does not fit a termination message, so only the log can deliver it.
	longAnswer bool
	fault      *fault
	// blindAfter, if set, is how long after the pod was made the fault strikes, wherever the run is by then.
	// Otherwise it strikes while the model holds the answer back.
	blindAfter time.Duration
}

// makePlans gives each chosen fault its share of the runs, and one at least, which is never blind.
func makePlans(seed uint64, count int, chosen *regexp.Regexp) []plan {
	random := rand.New(rand.NewPCG(seed, 0))
	var plans []plan
	for _, fault := range faults {
		if !chosen.MatchString(fault.name) {
			continue
		}
		for i := range max(1, count*fault.percent/100) {
			plans = append(plans, plan{fault: fault})
			if fault.mayBeBlind && i%2 == 1 {
				plans[len(plans)-1].blindAfter = time.Duration(1 + random.Int64N(int64(10*time.Second)))
			}
		}
	}
	for len(plans) < count {
		plans = append(plans, plan{fault: &noFault})
	}
	random.Shuffle(len(plans), func(i, j int) { plans[i], plans[j] = plans[j], plans[i] })
	for i := range plans {
		p := &plans[i]
		p.runtime = framework.Runtimes[i%len(framework.Runtimes)]
		p.onWorkspace = random.IntN(4) == 0 || p.fault.needsWorkspace
		p.retries = random.Int32N(2)
		p.longAnswer = random.IntN(3) == 0
	}
	return plans
}
