package envtest

import (
	"context"
	"errors"

	"example.com/envtest/internal/simulator"
)

// Rollout directs how one workload, machine config pool or the MTU prober comes
// along. Left alone, each change passes through one status in progress and then completes.
//
// An order stands until the next one. It may be given before the object exists, and
// outlasts its deletion. When a method returns, the object's status shows the result.
//
// With [Options.RealControllers] an order decides only what becomes of pods that
// have yet to start, and the controller manager writes the status a little later.
type Rollout struct {
	simulator *simulator.Simulator
	key       simulator.Key
}

// DaemonSet returns the rollout of a DaemonSet, which has a pod for each node that it fits.
func (c *Cluster) DaemonSet(namespace, name string) Rollout {
	return Rollout{c.simulator, simulator.Key{Kind: simulator.DaemonSet, Namespace: namespace, Name: name}}
}

// Deployment returns the rollout of a Deployment, whose pods start only if they fit some node.
func (c *Cluster) Deployment(namespace, name string) Rollout {
	return Rollout{c.simulator, simulator.Key{Kind: simulator.Deployment, Namespace: namespace, Name: name}}
}

// StatefulSet returns the rollout of a StatefulSet, whose pods start only if they fit some node.
func (c *Cluster) StatefulSet(namespace, name string) Rollout {
	return Rollout{c.simulator, simulator.Key{Kind: simulator.StatefulSet, Namespace: namespace, Name: name}}
}

// Job returns the run of a Job. A step is one more completion, and after [Rollout.Fail] the Job has failed for good.
func (c *Cluster) Job(namespace, name string) Rollout {
	return Rollout{c.simulator, simulator.Key{Kind: simulator.Job, Namespace: namespace, Name: name}}
}

// MachineConfigPool returns the rollout of the MachineConfigs that a pool, such as master or worker, selects.
func (c *Cluster) MachineConfigPool(name string) Rollout {
	return Rollout{c.simulator, simulator.Key{Kind: simulator.Pool, Name: name}}
}

// MTUProber returns the run of the network operator's Job that finds [Options.HostMTU]. It needs a node.
func (c *Cluster) MTUProber() Rollout { return Rollout{c.simulator, simulator.Prober()} }

// Hold stops all progress. A new spec is observed, but old pods stay as they are and new ones do not become ready.
func (r Rollout) Hold(ctx context.Context) error { return r.direct(ctx, simulator.Hold) }

// Step lets one more pod or machine become updated and ready, and holds the rest.
// If none is waiting, the step is kept for the next that does.
func (r Rollout) Step(ctx context.Context) error { return r.direct(ctx, simulator.Step) }

// Stall replaces the next pod with one that never becomes ready, and holds the
// rest. In a complete rollout it makes one pod or machine unavailable.
func (r Rollout) Stall(ctx context.Context) error { return r.direct(ctx, simulator.Stall) }

// Fail is [Rollout.Stall] with a cause to be seen: a workload has a Pod in
// CrashLoopBackOff, a pool is Degraded, and a Job fails for good.
func (r Rollout) Fail(ctx context.Context) error { return r.direct(ctx, simulator.Fail) }

// Finish completes the rollout, and lets later ones run by themselves again.
func (r Rollout) Finish(ctx context.Context) error { return r.direct(ctx, simulator.Finish) }

func (r Rollout) direct(ctx context.Context, order simulator.Order) error {
	if r.simulator == nil {
		return errors.New("rollouts cannot be directed with Options.NoSimulator, or in an existing cluster")
	}
	return r.simulator.Direct(ctx, r.key, order)
}
