package setup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// program is a running process, or the command of a service that is not running.
type program struct {
	name, command string
	// pid is "" if it is not running.
	pid     string
	user    user
	groups  []string
	service service
}

// service is a systemd unit. One of the system's has no owner.
type service struct {
	Unit  string `json:"unit"`
	Owner string `json:"owner,omitempty"`
}

func (s service) String() string {
	if s.Owner == "" {
		return s.Unit
	}
	return s.Owner + "'s " + s.Unit
}

func (p program) String() string {
	text := cmp.Or(p.service.Unit, p.name)
	if p.pid == "" {
		return text + " (not running)"
	}
	return fmt.Sprintf("%s (process %s, user %s)", text, p.pid, cmp.Or(p.user.name, "unknown"))
}

func (p program) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(p.command, word) })
}

// option is the first word after a command-line option, or "".
func (p program) option(name string) string {
	words := strings.Fields(strings.ReplaceAll(p.command, name+"=", name+" "))
	if at := slices.Index(words, name); at >= 0 && at+1 < len(words) {
		return strings.Trim(words[at+1], `'"`)
	}
	return ""
}

// find lists the programs whose command has one of the words: those that run, and then the services that do not.
func (h Host) find(words ...string) (found []program) {
	add := func(p program) {
		if p.mentions(words...) && !slices.ContainsFunc(found, func(other program) bool { return p.service.Unit != "" && other.service == p.service }) {
			found = append(found, p)
		}
	}
	for _, pid := range h.pids() {
		if (program{command: h.commandLine(pid)}).mentions(words...) {
			add(h.process(pid))
		}
	}
	for _, owner := range append([]user{{}}, h.users()...) {
		for _, file := range h.glob(localUnits(owner), "*.service") {
			unit, runsAs := h.text(file), owner
			if owner.name == "" {
				runsAs = h.user(cmp.Or(field(unit, "User", "="), "0"))
			}
			command := field(strings.ReplaceAll(unit, "\\\n", " "), "ExecStart", "=")
			add(program{command: command, user: runsAs, service: service{filepath.Base(file), owner.name}})
		}
	}
	return found
}

// localUnits is the folder of the units that a user, or for the zero user the administrator, has written or enabled.
func localUnits(owner user) string {
	if owner.name == "" {
		return "/etc/systemd/system"
	}
	return filepath.Join(owner.home, ".config/systemd/user")
}

func (h Host) pids() (pids []string) {
	// An image's /proc, if it is mounted, is the build machine's.
	if !h.image {
		for _, folder := range h.glob("/proc", "[0-9]*") {
			pids = append(pids, filepath.Base(folder))
		}
	}
	return pids
}

func (h Host) commandLine(pid string) string {
	return strings.TrimSpace(strings.ReplaceAll(h.text("/proc/"+pid+"/cmdline"), "\x00", " "))
}

// process describes the process that a process or thread id belongs to. Its pid is "" if it has gone.
func (h Host) process(id string) program {
	pid := field(h.text("/proc/"+id+"/status"), "Tgid", ":")
	if pid == "" {
		return program{}
	}
	status := h.text("/proc/" + pid + "/status")
	uid, _, _ := strings.Cut(field(status, "Uid", ":"), "\t")
	p := program{
		name: field(status, "Name", ":"), command: h.commandLine(pid), pid: pid,
		user: h.user(uid), groups: strings.Fields(field(status, "Groups", ":")),
	}
	p.service = h.serviceOf(p)
	return p
}

// serviceOf names the unit that exists to run this process. One that only happened to start it, as cron does,
// or that setup itself runs in, must never be stopped on its account.
func (h Host) serviceOf(p program) service {
	cgroup := field(h.text("/proc/"+p.pid+"/cgroup"), "0", "::")
	unit := filepath.Base(cgroup)
	if !strings.HasSuffix(unit, ".service") || cgroup == field(h.text("/proc/self/cgroup"), "0", "::") {
		return service{}
	}
	owner, packaged := user{}, "/lib/systemd/system/"
	if strings.Contains(cgroup, "/user@") {
		owner, packaged = p.user, "/usr/lib/systemd/user/"
	}
	command := field(h.text(packaged+unit), "ExecStart", "=")
	if command == "" && h.exists(localUnits(owner)+"/"+unit) || command != "" && strings.Contains(p.command, command) {
		return service{unit, owner.name}
	}
	return service{}
}

// field is the value of the first line that is a name, a separator and a value.
func field(text, name, separator string) string {
	for line := range strings.Lines(text) {
		if key, value, _ := strings.Cut(line, separator); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
