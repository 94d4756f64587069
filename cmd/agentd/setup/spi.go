package setup

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"agentd/internal/bootconfig"
)

func (h Host) bootConfig() (path, text string) {
	for _, path := range bootconfig.Paths() {
		if h.exists(path) {
			return path, h.text(path)
		}
	}
	return "", ""
}

// bootSettings lists a setting's values, from the parts of config.txt that apply to every model.
func bootSettings(text, name string) (values []string) {
	applies := true
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.ToLower(strings.TrimSpace(line))
		if strings.HasPrefix(line, "[") {
			applies = line == "[all]"
		} else if value, ok := strings.CutPrefix(line, name+"="); ok && applies {
			values = append(values, strings.Split(value, ",")...)
		}
	}
	return values
}

func turnsSPIOn(text string) (on bool) {
	for _, parameter := range bootSettings(text, "dtparam") {
		if name, value, _ := strings.Cut(parameter, "="); name == "spi" {
			on = slices.Contains([]string{"", "on", "true", "yes", "1"}, value)
		}
	}
	return on
}

const spiLines = "# Added by agentd setup, for the LEDs.\ndtparam=spi=on\n"

func withSPI(text string) []byte {
	added := spiLines
	if !turnsSPIOn(text + "\n" + added) {
		added = "[all]\n" + added
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		added = "\n" + added
	}
	if strings.Contains(text, "\r\n") {
		added = strings.ReplaceAll(added, "\n", "\r\n")
	}
	return []byte(text + added)
}

// withoutSPI leaves any [all] that withSPI added, since later lines may rely on it.
func withoutSPI(text []byte) []byte {
	for _, lines := range []string{spiLines, strings.ReplaceAll(spiLines, "\n", "\r\n")} {
		text = bytes.Replace(text, []byte(lines), nil, 1)
	}
	return text
}

func (s *session) planSPI(ctx context.Context) error {
	cfg, err := s.draft.load()
	device := cfg.LEDs.SPI
	if err != nil || !strings.HasPrefix(device, "/dev/spidev0.") || !s.host.image && s.host.exists(device) {
		return err
	}
	path, text := s.host.bootConfig()
	if path == "" {
		s.note("The LEDs need %s, and there is no config.txt in which to turn SPI on.", device)
		return nil
	}
	if !turnsSPIOn(text) {
		s.found("SPI", "off, and the LEDs need it")
		if agreed, err := s.offer(ctx, "Turn SPI on in "+path+"?", "spi", s.options.SPI, path); !agreed {
			s.note("The LEDs stay dark until SPI is on.")
			return err
		}
		if _, err := s.planFile(path, withSPI(text), "add dtparam=spi=on to "+path); err != nil {
			return err
		}
	}
	if !s.host.image {
		s.note("The LEDs stay dark until a reboot turns SPI on: sudo reboot")
	}
	return nil
}
