package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

// Traefik's two routes are not peers: they run nothing but this measurement.
const (
	traefikBare   = "traefik"
	traefikPlugin = "traefik+plugin"

	traefikModule = "example.org/headers"
)

type object = map[string]any

func traefikVersion(program string) (string, error) {
	out, err := exec.Command(program, "version").Output()
	if err != nil {
		return "", fmt.Errorf("-traefik: %w", err)
	}
	m := regexp.MustCompile(`Version:\s+(\S+)`).FindSubmatch(out)
	if m == nil {
		return "", fmt.Errorf("-traefik: %s gives no version", program)
	}
	return string(m[1]), nil
}

// configureTraefik fills dir with the middleware as a local plugin, and with a route to each upstream.
func configureTraefik(dir, bareUpstream, upstream string) error {
	source := filepath.Join("plugins-local", "src", traefikModule)
	if err := os.CopyFS(filepath.Join(dir, source), os.DirFS(pluginNamed(middleware).dir)); err != nil {
		return err
	}
	route := func(name string, middlewares ...string) object {
		r := object{"rule": "PathPrefix(`/`)", "entryPoints": []string{name}, "service": name}
		if len(middlewares) > 0 {
			r["middlewares"] = middlewares
		}
		return r
	}
	service := func(address string) object {
		return object{"loadBalancer": object{"servers": []object{{"url": "http://" + address}}}}
	}
	loopback := object{"address": "127.0.0.1:0"}
	for name, content := range map[string]object{
		filepath.Join(source, ".traefik.yml"): {
			"displayName": "Headers", "summary": "Sets and removes headers", "type": "middleware", "import": traefikModule, "testData": rewrites,
		},
		"static.yml": {
			"global":       object{"checkNewVersion": false, "sendAnonymousUsage": false},
			"entryPoints":  object{"bare": loopback, "plugin": loopback},
			"providers":    object{"file": object{"filename": "routes.yml", "watch": false}},
			"experimental": object{"abortOnPluginFailure": true, "localPlugins": object{middleware: object{"moduleName": traefikModule}}},
		},
		"routes.yml": {"http": object{
			"routers":     object{"bare": route("bare"), "plugin": route("plugin", middleware)},
			"services":    object{"bare": service(bareUpstream), "plugin": service(upstream)},
			"middlewares": object{middleware: object{"plugin": object{middleware: rewrites}}},
		}},
	} {
		data, err := json.Marshal(content) // JSON is YAML
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// startTraefik runs Traefik in a configured directory, and waits for its routes.
// It inherits its sockets as it would from systemd, so no other process can take their ports first.
func startTraefik(program, dir string) (fronts []front, stop func(), err error) {
	output, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return nil, nil, err
	}
	defer output.Close()
	cmd := exec.Command("/bin/sh", "-c", `LISTEN_PID=$$ exec "$0" --configFile=static.yml`, program)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	cmd.Env = []string{"LISTEN_FDS=2", "LISTEN_FDNAMES=bare:plugin"}
	for _, peer := range []string{traefikBare, traefikPlugin} {
		socket, address, err := newSocket()
		if err != nil {
			return nil, nil, err
		}
		defer socket.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, socket)
		fronts = append(fronts, front{peer, proxied, address})
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	stop = func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	}
	for _, f := range fronts {
		if err := f.await(); err != nil {
			stop()
			said, readErr := os.ReadFile(output.Name())
			return nil, nil, errors.Join(fmt.Errorf("%s: %w\n%s", f.Peer, err, said), readErr)
		}
	}
	return fronts, stop, nil
}

func newSocket() (socket *os.File, address string, err error) {
	listener, err := listen()
	if err != nil {
		return nil, "", err
	}
	defer listener.Close()
	socket, err = listener.File()
	return socket, listener.Addr().String(), err
}

// await waits for the right response. Traefik answers 404 until it has read its routes.
func (f front) await() error {
	c, err := dial(f.Address, f.exchange())
	if err != nil {
		return err
	}
	defer c.conn.Close()
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err := c.get(); err == nil || time.Since(start) > 10*time.Second {
			return err
		}
	}
}
