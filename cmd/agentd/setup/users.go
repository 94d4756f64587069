package setup

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// firstUID is that of the first account for a person, such as pi.
const firstUID = 1000

// user is an account of the device. os/user is no use here, since it cannot read an image's accounts.
type user struct {
	name, home string
	uid, gid   uint32
	groups     []uint32
}

func (u user) runtimeDir() string { return fmt.Sprintf("/run/user/%d", u.uid) }

func (h Host) users() (users []user) {
	groups := h.table("/etc/group", 4)
	for _, row := range h.table("/etc/passwd", 7) {
		u := user{name: row[0], uid: number(row[2]), gid: number(row[3]), home: row[5]}
		for _, group := range groups {
			if id := number(group[2]); id == u.gid || slices.Contains(strings.Split(group[3], ","), u.name) {
				u.groups = append(u.groups, id)
			}
		}
		users = append(users, u)
	}
	return users
}

// user finds an account by its name or its number. It is the zero user if there is none.
func (h Host) user(id string) user {
	for _, u := range h.users() {
		if u.name == id || fmt.Sprint(u.uid) == id {
			return u
		}
	}
	return user{}
}

// group finds a group's number.
func (h Host) group(name string) (id uint32, ok bool) {
	for _, row := range h.table("/etc/group", 4) {
		if row[0] == name {
			return number(row[2]), true
		}
	}
	return 0, false
}

// lacksGroup reports whether there is such a group, and the user would need to join it.
func (h Host) lacksGroup(u user, name string) bool {
	id, ok := h.group(name)
	return ok && u.uid != 0 && !slices.Contains(u.groups, id)
}

func (h Host) table(path string, columns int) (rows [][]string) {
	for line := range strings.Lines(h.text(path)) {
		if row := strings.Split(strings.TrimSpace(line), ":"); len(row) == columns {
			rows = append(rows, row)
		}
	}
	return rows
}

func number(text string) uint32 {
	n, _ := strconv.ParseUint(text, 10, 32)
	return uint32(n)
}

func lingerPath(name string) string { return "/var/lib/systemd/linger/" + name }

// hasSessionAtBoot reports whether the user's services start with nobody at the keyboard.
func (h Host) hasSessionAtBoot(u user) bool {
	files := append(h.glob("/etc/systemd/system", "getty@tty1.service.d/*.conf"), "/etc/lightdm/lightdm.conf")
	for _, file := range files {
		for line := range strings.Lines(h.text(file)) {
			line = strings.TrimSpace(line)
			if line == "autologin-user="+u.name || strings.HasPrefix(line, "ExecStart=") && strings.Contains(line, "--autologin "+u.name+" ") {
				return true
			}
		}
	}
	return h.exists(lingerPath(u.name))
}
