// Command mirror is a controller on client-go alone. It copies each ConfigMap that has its
// label to a Secret, and with -forget does not try again after an error.
package main

import (
	"context"
	"flag"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

func main() {
	forget := flag.Bool("forget", false, "drop a key that fails")
	flag.Parse()
	config, err := rest.InClusterConfig()
	utilruntime.Must(err)
	client := corev1client.NewForConfigOrDie(config)
	queue := workqueue.NewTypedRateLimitingQueueWithConfig(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName](),
		workqueue.TypedRateLimitingQueueConfig[cache.ObjectName]{Name: "secrets"})
	source := cache.NewFilteredListWatchFromClient(client.RESTClient(), "configmaps", "", func(o *metav1.ListOptions) { o.LabelSelector = "mirror" })
	informer := cache.NewSharedInformer(source, &corev1.ConfigMap{}, 10*time.Hour)
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(o any) { queue.Add(cache.MetaObjectToName(o.(metav1.Object))) }})
	utilruntime.Must(err)
	go informer.Run(nil)
	for cache.WaitForCacheSync(nil, informer.HasSynced); ; {
		key, _ := queue.Get()
		if err := mirror(client, key); err != nil && !*forget {
			queue.AddRateLimited(key)
			utilruntime.HandleError(err)
		}
		queue.Done(key)
	}
}

func mirror(client *corev1client.CoreV1Client, key cache.ObjectName) error {
	source, err := client.ConfigMaps(key.Namespace).Get(context.Background(), key.Name, metav1.GetOptions{})
	if err == nil {
		owner := metav1.NewControllerRef(source, corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: key.Name, OwnerReferences: []metav1.OwnerReference{*owner}}}
		_, err = client.Secrets(key.Namespace).Create(context.Background(), secret, metav1.CreateOptions{})
	}
	if apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
