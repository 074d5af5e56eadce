package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/cmd/netop/internal/input"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/plugin"
)

// exitDiffers is what "kubectl diff" ends with when there are differences.
const exitDiffers = 1

type planCommand struct {
	edits   editFlags
	cluster clusterFlags
	release releaseFlags
	output  *outputFlag
	summary bool
	sdn     bool
}

func newPlanCommand() *cobra.Command {
	var p planCommand
	cmd := &cobra.Command{
		Use:   "plan [-f FILE... | -p PATCH]",
		Short: "Show what a change would do to a running cluster, without making it",
		Long: `Show what the operator would do to a running cluster: the objects that change, the workloads that restart and
in what order, and whether nodes reboot. Nothing is written. "netop help input" lists the files that it takes.

An object from "oc get -o yaml", which has a resourceVersion or uid, replaces the live one, with a warning if that
has changed since. Any other is merged over it, as "oc apply" would: lists are replaced whole, and a field is
removed if it is null, or if the last "oc apply" had it and this one does not. With no file or patch, the plan
shows drift, or what taking over from another operator would do.

Each object has a mark:
  +  created
  ~  changed; (drift) means that someone else edited it
  -  deleted
  =  no longer wanted, but kept for now
  !  rejected, as in a namespace that does not exist; the verdict is then "failed"
Workloads of one step restart together, and a later step waits for an earlier one. Secrets and the passwords in URLs
are masked. The other verdicts are those of validate.

It warns of:
  - node addresses in a range that the change adds, moves or widens
  - nodes with no known address of an IP family that the change adds
  - a paused, degraded or updating MachineConfigPool, if the change reboots nodes
  - a workload that is stuck already
  - fewer node subnets left than three, or than a tenth of the nodes
  - an MTU that the nodes cannot carry, going by the probed one or by the last MTU migration
  - fields that someone added to the network's pods, which the operator leaves there

It sends dry runs. For a role that may only get and list, and for a gathered cluster, it works them out itself and
says so; the cluster's admission checks are then left out. Under upstream's operator, and for a gathered cluster,
the plan of an edit shows only what that edit adds. The objects are netop's, and upstream accepts some changes that
netop refuses. The work of the side controllers, such as certificates and the proxy, is not planned.

On a cluster with OpenShiftSDN it ends with what a migration to OVN-Kubernetes would meet. The exit status does not
tell that: a script reads migration.live and migration.offline.

The release and the operator's settings come from the first of these:
  1. The flags. The cluster's FeatureGate must list the version.
  2. The env of Deployment openshift-network-operator/network-operator or, for a hosted cluster, of
     cluster-network-operator in its control plane's namespace. valueFrom and envFrom are not followed.
  3. Only if there is no such Deployment, the variables that "netop start" reads.
The API's address is that Deployment's APISERVER_OVERRIDE_HOST, or else status.apiServerInternalURI of
Infrastructure/cluster. This command knows nothing of the components or the Patch hook of a program that embeds
netop, and would plan to undo them: have that program call Operator.Plan.

-o json has verdict, errors, warnings, notes, release, changes, rollouts and reboots, and where they apply
inherited, conversions and migration.

Exit status: 0 nothing would change, 1 something would, 2 the change was refused, or could not be planned.`,
		Example: `  # Has anything drifted?
  netop plan

  # Try an edit
  oc get network.operator/cluster -o yaml > network.yaml
  $EDITOR network.yaml
  netop plan -f network.yaml

  # Try a patch, here or on a cluster that you have a must-gather of
  netop plan -p '{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"gatewayConfig":{"routingViaHost":true}}}}}'
  netop plan -f patch.json --from must-gather.tar.gz

  # A hosted cluster
  netop plan -f network.yaml --context lab --management-context hub --hosted-namespace clusters-lab`,
		RunE: p.run,
	}
	p.edits.addTo(cmd, "Network objects or patches")
	p.addClusterFlags(cmd)
	cmd.Flags().BoolVar(&p.summary, "summary", false, "name the objects that change, without their fields")
	return cmd
}

func (p *planCommand) addClusterFlags(cmd *cobra.Command) {
	p.cluster.addTo(cmd)
	p.release.addTo(cmd, "the operator's", "the operator's")
	addSDNFlag(cmd, &p.sdn)
	p.output = addOutputFlag(cmd, formatText, formatJSON, formatYAML)
}

// forecast is the output of plan. Scripts depend on its field names.
type forecast struct {
	Verdict  config.Verdict   `json:"verdict"`
	Errors   []config.Problem `json:"errors"`
	Warnings []config.Problem `json:"warnings"`
	Notes    []string         `json:"notes,omitempty"`
	Release  string           `json:"release"`
	Changes  []plannedChange  `json:"changes"`
	Rollouts []netop.Rollout  `json:"rollouts"`
	Reboots  []string         `json:"reboots"`
	// Inherited are the workloads that stay on upstream's pod template.
	Inherited []string `json:"inherited,omitempty"`
	// Conversions are those of a plugin migration.
	Conversions []plugin.Conversion `json:"conversions,omitempty"`
	// Migration is set while the cluster has yet to leave OpenShiftSDN.
	Migration *migrationForecast `json:"migration,omitempty"`
}

type plannedChange struct {
	apply.Change
	Error string `json:"error,omitempty"`
}

// verdictFailed is for a configuration that is accepted, but some of whose objects would not be.
const verdictFailed config.Verdict = "failed"

func (p *planCommand) run(cmd *cobra.Command, arguments []string) error {
	reader := &input.Reader{Stdin: cmd.InOrStdin()}
	from, err := p.edits.sources(arguments, &p.cluster.gathered)
	if err != nil {
		return err
	}
	edits, err := reader.Edits(from)
	if err != nil {
		return err
	}
	notes, err := p.edits.review(edits)
	if err != nil {
		return err
	}
	cluster, err := p.cluster.connect(cmd.Context())
	if err != nil {
		return err
	}
	defer cluster.close()
	result, err := p.forecast(cmd.Context(), cluster, reader, edits)
	if err != nil {
		return err
	}
	if result.Notes = slices.Concat(notes, result.Notes); p.edits.strict {
		tighten(&result.Verdict, &result.Errors, &result.Warnings)
	}
	if p.output.format == formatText {
		err = result.print(cmd.OutOrStdout())
	} else {
		err = p.output.encode(cmd.OutOrStdout(), result)
	}
	switch {
	case err != nil:
		return err
	case result.Verdict != verdictOK:
		return &exitError{status: exitFailed}
	case result.differs():
		return &exitError{status: exitDiffers}
	}
	return nil
}

func (p *planCommand) forecast(ctx context.Context, cluster *liveCluster, reader *input.Reader, edits input.Edits) (forecast, error) {
	state, err := cluster.state(ctx)
	if err = cmp.Or(err, cluster.requireNetwork(state)); err != nil {
		return forecast{}, err
	}
	// What an edit adds to another operator's cluster can be told also for a release that netop could not run.
	p.release.anyRelease = state.foreign && !edits.IsZero()
	options, notes, err := cluster.operatorOptions(ctx, &p.release, reader)
	if err != nil {
		return forecast{}, err
	}
	state.environment.Release = options.Release.Version
	options.Plugin, options.AnyRelease = sdnIf(p.sdn || options.Plugin != nil), p.release.anyRelease
	operator, err := netop.New(options)
	if err != nil {
		return forecast{}, err
	}
	proposal, warnings, err := cluster.guest.propose(ctx, edits)
	var plan netop.Plan
	if err == nil {
		plan, err = cluster.plan(ctx, operator, state, proposal, !edits.IsZero())
	}
	notes = append(notes, cluster.caveats(state, options.Release, !edits.IsZero())...)

	result := forecast{
		Verdict: verdictOK, Release: options.Release.Version, Notes: notes, Inherited: plan.Inherited, Conversions: plan.Conversions,
		Errors: []config.Problem{}, Warnings: append(append([]config.Problem{}, warnings...), plan.Warnings...),
		Changes: []plannedChange{}, Rollouts: append([]netop.Rollout{}, plan.Rollouts...), Reboots: append([]string{}, plan.Reboots...),
	}
	for _, change := range plan.Changes {
		planned := plannedChange{Change: change}
		if p.summary {
			planned.Fields = nil
		}
		if change.Err != nil {
			planned.Error = change.Err.Error()
			if errors.Is(err, change.Err) { // the operator goes on without some objects
				result.Verdict = verdictFailed
			}
		}
		result.Changes = append(result.Changes, planned)
	}
	if refusal, refused := errors.AsType[*config.Error](err); refused {
		result.Verdict, result.Errors = refusal.Verdict, refusal.Problems
	} else if err != nil && result.Verdict != verdictFailed {
		return forecast{}, fmt.Errorf("planning for release %s: %w", options.Release.Version, err)
	}
	in := state.input(proposal)
	if in.Environment.Release = options.Release.Version; options.Plugin != nil {
		in.Environment.Plugin = &options.Plugin.Rules
	}
	if result.Verdict == verdictOK || result.Verdict == verdictFailed {
		if err := cluster.lookAround(ctx, in, &result); err != nil {
			return result, err
		}
	}
	err = cluster.addMigration(ctx, operator, proposal, in, &result)
	return result, err
}

func (f forecast) differs() bool {
	return len(f.Conversions)+len(f.Rollouts)+len(f.Reboots)+f.count(apply.Created, apply.Updated, apply.Repaired, apply.Deleted) > 0
}

func (f forecast) count(actions ...apply.Action) (n int) {
	for _, change := range f.Changes {
		if slices.Contains(actions, change.Action) {
			n++
		}
	}
	return n
}
