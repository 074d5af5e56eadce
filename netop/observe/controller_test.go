package observe_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/observe"
)

type config = observe.Config

func returning(fragment config, err error) observe.Observer {
	return func(context.Context, observe.Inputs, config) (config, error) { return fragment, err }
}

var _ = DescribeTable("Pruned", func(in, want config, paths ...[]string) {
	Expect(observe.Pruned(in, paths...)).To(Equal(want))
},
	Entry("leaves nil", config(nil), config(nil), []string{"a"}),
	Entry("keeps nothing unasked", config{"a": "x"}, config{}),
	Entry("joins paths", config{"a": config{"b": 1, "c": []string{"x"}, "d": true}}, config{"a": config{"b": int64(1), "c": []any{"x"}}}, []string{"a", "b"}, []string{"a", "c"}),
	Entry("skips missing, ill-typed and empty paths", config{"a": "text"}, config{}, []string{"b"}, []string{"a", "b"}, []string{}),
)

var _ = It("shares no memory with what it prunes", func() {
	in := config{"a": config{"b": "x"}}
	observe.Pruned(in, []string{"a"})["a"].(config)["b"] = "changed"
	Expect(in).To(Equal(config{"a": config{"b": "x"}}))
})

var _ = It("moves an observer's input and output under a prefix", func(ctx SpecContext) {
	echo := observe.WithPrefix(func(_ context.Context, _ observe.Inputs, existing config) (config, error) { return existing, nil }, "a", "b")
	Expect(echo(ctx, observe.Inputs{}, config{"a": config{"b": config{"k": "v"}, "c": "other"}})).To(Equal(config{"a": config{"b": config{"k": "v"}}}))
	Expect(echo(ctx, observe.Inputs{}, config{"a": "text"})).To(BeEmpty())
})

var _ = Describe("Controller", func() {
	const healthy = "ConfigObservationDegraded=False AsExpected: "
	var (
		options observe.Options
		events  *recorder
		writes  func() int
	)
	BeforeEach(func() {
		target, connection := connect()
		events, writes = &recorder{}, func() int { return len(connection.Writes()) }
		options = observe.Options{Target: target, Events: events}
	})
	start := func(observers ...observe.Observer) {
		GinkgoHelper()
		options.Observers = observers
		controller, err := observe.New(options)
		Expect(err).NotTo(HaveOccurred())
		run(controller)
	}

	It("merges fragments, follows what is read, drops what nobody returns and then writes nothing", func(ctx SpecContext) {
		patch(ctx, operatorObject(), `{"spec":{"observedConfig":{"stale":true}}}`)
		var runs atomic.Int32
		start(returning(config{"args": config{"port": 8443}}, nil), func(ctx context.Context, in observe.Inputs, existing config) (config, error) {
			runs.Add(1)
			clear(existing) // its own copy
			var settings corev1.ConfigMap
			err := in.Reader.Get(ctx, client.ObjectKey{Namespace: users, Name: "settings"}, &settings)
			return config{"args": config{"password": []string{settings.Data["password"]}}}, client.IgnoreNotFound(err)
		})
		Eventually(ctx, observedConfig).Should(MatchJSON(`{"args":{"port":8443,"password":[""]}}`))

		Expect(cluster.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: named(users, "settings"), Data: map[string]string{"password": "hunter2"}})).To(Succeed())
		Eventually(ctx, observedConfig).Should(MatchJSON(`{"args":{"port":8443,"password":["hunter2"]}}`))
		Eventually(ctx, conditions).Should(ConsistOf(healthy))
		Eventually(events.all).Should(HaveExactElements(HaveSuffix("ObservedConfigChanged: The observed configuration changed under args, stale"), HaveSuffix("under args")))

		By("running again each minute")
		written, ran := writes(), runs.Load()
		Eventually(func() int32 {
			cluster.Clock.Step(time.Minute)
			return runs.Load()
		}).Should(BeNumerically(">", ran+2))
		Expect(writes()).To(Equal(written))

		By("undoing an edit")
		patch(ctx, operatorObject(), `{"spec":{"observedConfig":{"args":null}}}`)
		Eventually(ctx, observedConfig).Should(ContainSubstring("8443"))
	})

	It("removes nothing while an observer fails", func(ctx SpecContext) {
		patch(ctx, operatorObject(), `{"spec":{"observedConfig":{"args":{"audit":"on","port":1}}}}`)
		var mended atomic.Bool
		start(returning(config{"args": config{"port": 2}}, nil), func(context.Context, observe.Inputs, config) (config, error) {
			if mended.Load() {
				return nil, nil
			}
			return nil, errors.New("no answer")
		})
		Eventually(ctx, conditions).Should(ConsistOf(HaveSuffix("no answer")))
		Expect(observedConfig(ctx)).To(MatchJSON(`{"args":{"audit":"on","port":2}}`))
		mended.Store(true)
		Eventually(ctx, observedConfig).Should(MatchJSON(`{"args":{"port":2}}`))
	})

	It("uses a failing observer's fragment, lets the first win a disagreement, and retries", func(ctx SpecContext) {
		var mended atomic.Bool
		options.ConditionPrefix = "Web"
		start(returning(config{"a": config{"k": "first"}}, nil), func(context.Context, observe.Inputs, config) (config, error) {
			if mended.Load() {
				return config{"a": config{"k": "first"}}, nil
			}
			return config{"a": config{"k": "second"}, "b": "partial"}, errors.New("cannot reach https://user:hunter2@proxy")
		})
		Eventually(ctx, conditions).Should(ConsistOf(
			"WebConfigObservationDegraded=True Error: cannot reach https://user:***@proxy\nobserver 1 disagrees with an earlier one about a.k"))
		Expect(observedConfig(ctx)).To(MatchJSON(`{"a":{"k":"first"},"b":"partial"}`))
		mended.Store(true)
		Eventually(ctx, conditions).Should(ConsistOf("Web" + healthy))
	})

	It("writes only its path and its condition, and takes what is not an object for empty", func(ctx SpecContext) {
		patch(ctx, operatorObject(), `{"spec":{"observedConfig":{"sibling":1,"web":"garbage"}}}`)
		options.Path = []string{"web", "server"}
		start(returning(config{"k": "v"}, nil))
		options.Path, options.ConditionPrefix = []string{"other"}, "Other"
		start(returning(config{"k": "w"}, nil))
		Eventually(ctx, observedConfig).Should(MatchJSON(`{"sibling":1,"web":{"server":{"k":"v"}},"other":{"k":"w"}}`))
		Eventually(ctx, conditions).Should(ConsistOf(healthy, "Other"+healthy))
	})

	It("reports a failed write in place of the observers' errors", func(ctx SpecContext) {
		start(returning(config{"huge": strings.Repeat("x", 4<<20)}, errors.New("the observer's own")))
		Eventually(ctx, conditions).Should(ConsistOf(And(ContainSubstring("True Error: writing spec.observedConfig"), Not(ContainSubstring("observer's own")))))
		Expect(events.all()).To(HaveEach(HavePrefix("Warning ObservedConfigWriteError")))
	})

	DescribeTable("keeps the stored configuration", func(ctx SpecContext, observer observe.Observer, complaint string) {
		patch(ctx, operatorObject(), `{"spec":{"observedConfig":{"k":"v"}}}`)
		start(observer)
		Eventually(ctx, conditions).Should(ConsistOf(ContainSubstring(complaint)))
		Expect(observedConfig(ctx)).To(MatchJSON(`{"k":"v"}`))
	},
		Entry("when an observer panics", observe.Observer(func(context.Context, observe.Inputs, config) (config, error) { panic("oops") }), "panic: oops"),
		Entry("when a fragment is not JSON", returning(config{"k": make(chan int)}, nil), "not JSON"),
	)

	It("refuses incomplete options", func() {
		Expect(observe.New(observe.Options{})).Error().To(And(MatchError(observe.ErrInvalidOptions), MatchError(ContainSubstring("Target.Config"))))
		options.Observers = []observe.Observer{nil}
		Expect(observe.New(options)).Error().To(MatchError(ContainSubstring("Observers[0]")))
	})
})
