// Command probe does what its first argument says, with the standard library alone, and
// reports in a ConfigMap.
package main

import (
	"bytes"
	cryptorand "crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

var lives int

func main() {
	lives++
	switch os.Args[1] {
	case "look":
		report(look())
	case "escape":
		report(escape(os.Args[2], os.Args[3]))
	case "race":
		report(race())
	case "draw":
		report(draw(len(os.Args) > 2))
	case "spin":
		report(spin())
	case "exit":
		log.Print("starting")
		log.Fatal("no region is set")
	case "panic":
		go func() { panic("the shelf is empty") }() // The tests know this line.
	}
	time.Sleep(1000 * time.Hour)
}

func read(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return "missing"
	}
	return string(content)
}

func look() map[string]string {
	here, _ := os.Getwd()
	seen := map[string]string{
		"args": strings.Join(os.Args, " "), "dir": here, "lives": fmt.Sprint(lives), "left": read("/tmp/left"),
		"password": read("/etc/login/password"), "settings": read("settings.yaml"), "certificate": read("/etc/tls/tls.crt")[:10],
	}
	for _, name := range strings.Fields("REGION GREETING TOKEN NAMESPACE MEMORY APP_colour ADDED KUBECONFIG") {
		seen[name] = os.Getenv(name)
	}
	if err := os.WriteFile("/tmp/left", []byte("by an earlier life"), 0o600); err != nil {
		log.Fatal(err)
	}
	return seen
}

func escape(dir, address string) map[string]string {
	_ = os.MkdirAll(dir, 0o700)
	_ = os.WriteFile(dir+"/written", nil, 0o600)
	_ = os.WriteFile("../../../../../../../../.."+dir+"/climbed", nil, 0o600)
	_ = os.Symlink(dir, "/tmp/link")
	_ = os.WriteFile("/tmp/link/linked", nil, 0o600)
	_ = os.Symlink("../../../../../../../../.."+dir, "/tmp/ladder")
	_ = os.WriteFile("/tmp/ladder/laddered", nil, 0o600)
	_ = os.Remove(dir + "/private")
	_, dialed := net.Dial("tcp", address)
	_, fetched := (&http.Client{Transport: &http.Transport{}}).Get("http://" + address)
	_, resolved := net.LookupHost("shop.invalid")
	return map[string]string{
		"read": read(dir + "/private"), "dialed": fmt.Sprint(dialed == nil), "fetched": fmt.Sprint(fetched == nil),
		"resolved": fmt.Sprint(resolved == nil), "ran": fmt.Sprint(exec.Command("/bin/sh", "-c", "touch "+dir+"/ran").Run() == nil),
	}
}

// race depends on map order, on select, on chance and on who gets a mutex.
func race() map[string]string {
	var mu sync.Mutex
	var all sync.WaitGroup
	story := fmt.Sprint(rand.Uint64(), cryptorand.Text())
	keys := map[*int]int{}
	for i := range 20 {
		keys[new(int)] = i
	}
	ready := make(chan int)
	close(ready)
	for _, i := range keys {
		all.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			call(http.MethodGet, "", nil)
			select {
			case <-ready:
				story += fmt.Sprint(" ", i)
			case <-ready:
				story += fmt.Sprint(" ", -i)
			}
		})
	}
	all.Wait()
	return map[string]string{"story": story}
}

// draw takes chances and uses files, both as it starts and later.
func draw(keepsFileOpen bool) map[string]string {
	early, letter := rand.Uint32(), make([]byte, 1)
	log.Print("starting")
	_ = os.WriteFile("/tmp/note", []byte("early"), 0o600)
	hosts, _ := os.Open("/etc/hosts")
	if !keepsFileOpen {
		_ = hosts.Close()
	}
	for range 3 {
		call(http.MethodGet, "", nil)
		time.Sleep(6 * time.Second)
	}
	_, _ = hosts.Read(letter)
	note := read("/tmp/note")
	_ = os.WriteFile("/tmp/note", []byte("late"), 0o600)
	return map[string]string{"drawn": fmt.Sprintf("early %d late %d", early, rand.Uint32()), "read": fmt.Sprint(note, letter)}
}

func report(data map[string]string) {
	body, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]string{"name": "report"}, "data": data})
	for call(http.MethodPatch, "/report?fieldManager=probe&force=true", body) >= 300 {
		time.Sleep(time.Second)
	}
}

func call(method, rest string, body []byte) int {
	namespace := read("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	host := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	req, _ := http.NewRequest(method, "https://"+host+"/api/v1/namespaces/"+namespace+"/configmaps"+rest, bytes.NewReader(body))
	req.Header.Set("Content-Type", "application/apply-patch+yaml")
	resp, err := (&http.Transport{}).RoundTrip(req)
	if err != nil {
		return http.StatusBadGateway
	}
	_ = resp.Body.Close()
	return resp.StatusCode
}

var garbage []byte

// spin waits without blocking, while there is enough garbage for a collection.
func spin() map[string]string {
	ready, done := make(chan int), make(chan int)
	close(ready)
	go func() {
		garbage = make([]byte, 256<<20)
		call(http.MethodGet, "", nil)
		time.Sleep(time.Second)
		close(done)
	}()
	for {
		select {
		case <-ready:
		case <-done:
			return map[string]string{"spun": "yes"}
		}
	}
}
