package launch

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// An environ is a list of NAME=value entries, of which the last for a name wins.
type environ []string

func (e environ) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key != "" && sameVariable(key, name) {
			return value
		}
	}
	return ""
}

func (e environ) has(name string) bool { return e.get(name) != "" }

func (e *environ) set(name, value string) {
	*e = slices.DeleteFunc(*e, func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return sameVariable(key, name)
	})
	*e = append(*e, name+"="+value)
}

func (e *environ) setAll(vars map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		e.set(name, vars[name])
	}
}

// home returns the home directory as the agent will see it.
func (e environ) home() string {
	if runtime.GOOS == "windows" {
		return e.get("USERPROFILE")
	}
	return e.get("HOME")
}

// dir returns the directory named by a variable, or else a path under home.
func (e environ) dir(variable string, underHome ...string) string {
	dir := e.get(variable)
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		return filepath.Join(e.home(), rest)
	}
	return cmp.Or(dir, filepath.Join(e.home(), filepath.Join(underHome...)))
}

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// isTrue reports whether a variable's value turns a switch on.
func isTrue(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
}

// proxyBypass returns the variables that keep loopback requests away from the
// user's HTTP proxy. It returns none without a proxy, because NO_PROXY alone
// makes Python ignore the system's proxy settings.
func proxyBypass(getenv func(string) string) map[string]string {
	proxied := slices.ContainsFunc([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}, func(name string) bool {
		return getenv(name) != "" || getenv(strings.ToLower(name)) != ""
	})
	if !proxied {
		return nil
	}
	// Clients disagree on which spelling wins, so both get the whole list.
	var hosts []string
	all := getenv("NO_PROXY") + "," + getenv("no_proxy") + ",localhost,127.0.0.1,::1"
	for _, host := range strings.Fields(strings.ReplaceAll(all, ",", " ")) {
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	list := strings.Join(hosts, ",")
	if slices.Contains(hosts, "*") {
		list = "*" // a wildcard only counts when it stands alone
	}
	return map[string]string{"NO_PROXY": list, "no_proxy": list}
}
