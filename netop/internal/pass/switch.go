package pass

import (
	"context"

	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/plugin"
)

// checkSwitch refuses a change of plugin while an object cannot be converted:
// the new plugin would let through what the users' rules deny.
func (p *pass) checkSwitch(ctx context.Context) error {
	if p.Plugin == nil || p.Plugin.Converter == nil || p.record.spec == nil || p.record.sameType(&p.input.Spec) {
		return nil
	}
	var problems []config.Problem
	for _, job := range p.conversionJobs() {
		var err error
		if job.outstanding, err = job.do(ctx, plugin.Run{To: job.to, Reader: p.env.Guest.Client}); err != nil {
			return control.Transient(migrationFailed, err)
		}
		for _, problem := range job.with(plugin.Inconvertible) {
			problems = append(problems, config.Problem{Field: "spec.defaultNetwork.type", Message: "cannot change while this is not convertible: " + problem.String()})
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return control.Fault(migrationFailed, &config.Error{Verdict: config.Unsafe, Problems: problems})
}
