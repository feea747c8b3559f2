package sim_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

// An informer that is asked for during setup, as an index does, is one that the
// manager waits for when it starts.
func TestCrashBeforeTheCachesSync(t *testing.T) {
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(`
apiVersion: reconsim/v1
kind: Scenario
metadata: {name: early-crash}
faults: none
steps: [{settle: {}}]
script: [{fault: crash, at: {actor: "early/watch:ConfigMap"}}]
`), 0o600); err != nil {
		t.Fatal(err)
	}
	all, err := scenarios.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	for name, setup := range map[string]func(context.Context, ctrl.Manager) error{
		"the manager's cache": func(ctx context.Context, mgr ctrl.Manager) error {
			_, err := mgr.GetCache().GetInformer(ctx, &corev1.ConfigMap{})
			return err
		},
		"reads under a lock": func(ctx context.Context, mgr ctrl.Manager) error {
			var mu sync.Mutex
			read := manager.RunnableFunc(func(context.Context) error {
				mu.Lock()
				defer mu.Unlock()
				return mgr.GetClient().List(context.Background(), &corev1.ConfigMapList{})
			})
			_, err := mgr.GetCache().GetInformer(ctx, &corev1.ConfigMap{})
			return errors.Join(err, mgr.Add(read), mgr.Add(read))
		},
		"a second cluster": func(ctx context.Context, mgr ctrl.Manager) error {
			second, err := cluster.New(mgr.GetConfig())
			if err != nil {
				return err
			}
			if _, err := second.GetCache().GetInformer(ctx, &corev1.ConfigMap{}); err != nil {
				return err
			}
			return mgr.Add(second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := sim.Harness{Operators: []sim.Operator{{Name: "early", Setup: setup}}}.Check(all[0], sim.Options{Runs: 1})
			if err != nil || result.Verdict != sim.Pass {
				t.Fatal(result, err)
			}
			for _, step := range result.Trace().Steps {
				if step.Kind == trace.Request && step.Fault != "" {
					return
				}
			}
			t.Error("the operator never crashed")
		})
	}
}
