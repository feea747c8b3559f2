package inprocess

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/reconsim/reconsim/internal/operator/process"
)

// freshRegistries gives a process what a real one starts with, so that a Setup that
// registers metrics can run again.
func freshRegistries() {
	metrics.Registry, prometheus.DefaultRegisterer = prometheus.NewRegistry(), prometheus.NewRegistry()
}

// Occupy readies what all processes of a run share. leave undoes it.
func Occupy() (leave func()) {
	Logger()
	_ = supported() // It must first run outside a bubble. Each life reports the answer.
	registry, registerer, names := metrics.Registry, prometheus.DefaultRegisterer, checkNamesAgainst(nil)
	return func() {
		checkNamesAgainst(names)
		metrics.Registry, prometheus.DefaultRegisterer = registry, registerer
		process.ForgetTasks()
	}
}
