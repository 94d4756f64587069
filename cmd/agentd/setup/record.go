package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

const recordPath = configFolder + "/setup.json"

// record is what setup remembers between runs. Only root may read it, since it holds the files that setup replaced.
type record struct {
	// Changes are in the order in which they were made.
	Changes []change `json:"changes"`
	// Declined are the suggestions that the user turned down, which are not suggested again.
	Declined []string `json:"declined,omitempty"`
}

// change is one thing that --undo takes back. One of its groups of fields is set.
type change struct {
	// Path is a file. Before is nil if it did not exist, and Digest is that of what setup left there.
	Path   string `json:"path,omitempty"`
	Before []byte `json:"before,omitzero"`
	Digest string `json:"digest,omitempty"`
	// Settings are the keys that changed, if the file is the config.
	Settings []setting `json:"settings,omitempty"`
	// Rival is the service that the file keeps from starting.
	Rival service `json:"rival,omitzero"`

	// User joined Group, or with no Group was made to linger.
	User  string `json:"user,omitempty"`
	Group string `json:"group,omitempty"`

	// Service was enabled, or else disabled.
	Service service `json:"service,omitzero"`
	Enabled bool    `json:"enabled,omitempty"`
}

// digest is "" for a file that does not exist.
func digest(content []byte) string {
	if content == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

func (h Host) readRecord() (r record, err error) {
	text, err := h.read(recordPath)
	if err != nil || text == nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s is damaged (%w); delete it to go on, and --undo will forget the earlier runs", h.path(recordPath), err)
	}
	return r, nil
}

func (h Host) writeRecord(r record) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return h.write(recordPath, append(text, '\n'))
}
