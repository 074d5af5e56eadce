package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"example.com/netop"
	"example.com/netop/fleet"
	"example.com/netop/render"
)

// Clusters come and go while the fleet runs. These two cannot be reached, which
// holds up neither the caller nor any other cluster. examples/hypershift has real ones.
func Example() {
	clusters, err := fleet.New(fleet.Options{})
	if err != nil {
		log.Panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { fmt.Println("stopped:", clusters.Start(ctx)) })

	for _, name := range []string{"red", "blue"} {
		options := netop.Options{Config: unreachable(), Release: render.Release{Version: "4.22.0"}}
		// With another revision, a later Set would replace the cluster's operator.
		if err := clusters.Set(name, options.Release.Version, options); err != nil {
			log.Panic(err)
		}
	}
	_ = wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(context.Context) (bool, error) { return len(clusters.Running()) == 2, nil })
	fmt.Println(clusters.Running())

	if err := clusters.Remove(ctx, "blue"); err != nil {
		log.Panic(err)
	}
	fmt.Println(clusters.Running())

	stop()
	running.Wait()
	// Output:
	// [blue red]
	// [red]
	// stopped: <nil>
}

func unreachable() *rest.Config {
	return &rest.Config{Host: "https://api.example.invalid", Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("no route")
	}}
}
