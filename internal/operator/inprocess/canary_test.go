package inprocess

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
)

func TestThisVersionIsSupported(t *testing.T) {
	if err := supported(); err != nil {
		t.Fatal(err)
	}
}

func TestCanaryNoticesAFieldThatIsNoLongerUsed(t *testing.T) {
	for _, name := range []string{"NewQueue", "Do", "LogConstructor"} {
		err := tryController(func(id string, mgr ctrlmanager.Manager, options controller.Options) (controller.Controller, error) {
			options.DefaultFromConfig(mgr.GetControllerOptions())
			built, err := controller.NewUnmanaged(id, options)
			if err != nil {
				return nil, err
			}
			field := reflect.ValueOf(built).Elem().FieldByName(name)
			defer field.Set(reflect.ValueOf(field.Interface()))
			return built, mgr.Add(built)
		})
		if err == nil || !strings.Contains(err.Error(), "does not use its "+name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCanaryNoticesAnInformerThatIsMadeElsewhere(t *testing.T) {
	err := tryCache(func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		options.NewInformer = nil
		return cache.New(config, options)
	})
	if err == nil || !strings.Contains(err.Error(), "NewInformer") {
		t.Errorf("got %v", err)
	}
}
