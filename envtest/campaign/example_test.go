package campaign_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/envtest/campaign"
)

// This operator makes a ticket, and then notes that it has. If it crashes between the two, it makes another.
func Example() {
	ctx := context.Background()
	cluster, err := envtest.Start(ctx, envtest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Stop()

	note := metav1.ObjectMeta{Namespace: "default", Name: "note"}
	findNote := func(ctx context.Context, c client.Client) error {
		return c.Get(ctx, client.ObjectKey{Namespace: note.Namespace, Name: note.Name}, &corev1.ConfigMap{})
	}
	_, err = campaign.Run(ctx, cluster, campaign.Scenario{
		Operator: func(ctx context.Context, config *rest.Config) error {
			c, err := client.New(config, client.Options{})
			if err == nil && findNote(ctx, c) != nil {
				ticket := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "ticket-"}}
				err = errors.Join(c.Create(ctx, ticket), c.Create(ctx, &corev1.ConfigMap{ObjectMeta: note}))
			}
			<-ctx.Done()
			return err
		},
		Steps: []campaign.Step{{Name: "start", Settled: func(ctx context.Context) error { return findNote(ctx, cluster.Client) }}},
		Invariants: []func(context.Context, envtest.Request) error{func(ctx context.Context, _ envtest.Request) error {
			var tickets corev1.SecretList
			if err := cluster.Client.List(ctx, &tickets); err != nil || len(tickets.Items) < 2 {
				return err
			}
			return errors.New("there are two tickets")
		}},
	})
	if failure, failed := errors.AsType[*campaign.Failure](err); failed {
		fmt.Println(failure.Faults)
	}
	// Output: [step 0: crash after create secrets default (#1)]
}
