package simulator

import (
	"slices"

	"example.com/envtest/internal/pki"
)

// Memory is what a simulation knows and its cluster does not store. It serves one further simulation.
type Memory struct {
	serviceCA *pki.Pair
	rollouts  map[Key]*rollout
}

// Remember returns the memory that goes with the objects as copyCluster finds them: no rollout moves meanwhile.
func (s *Simulator) Remember(copyCluster func() error) (Memory, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	memory := Memory{serviceCA: s.serviceCA, rollouts: make(map[Key]*rollout, len(s.rollouts))}
	for key, original := range s.rollouts {
		r := *original
		if r.members = slices.Clone(r.members); r.crashed != nil {
			r.crashed = r.crashed.DeepCopy()
		}
		memory.rollouts[key] = &r
	}
	return memory, copyCluster()
}
