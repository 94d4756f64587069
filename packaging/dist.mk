# Building, packaging and installing. The top-level Makefile includes this file.

PREFIX ?= /usr/local
ARCHES ?= arm64 armhf amd64
BIN ?= bin
DIST ?= dist
VERSION ?= $(shell packaging/version.sh)

.PHONY: build dist install uninstall test-pi

build: ## Build agentd, agentd-rtm and the ALSA plugin into bin/
	packaging/build.sh '$(VERSION)' '$(BIN)'

dist: ## Install the C compilers, and build .deb packages and tarballs into dist/
	rm -f '$(DIST)'/agentd_*.deb '$(DIST)'/agentd_*.tar.gz
	packaging/dist.sh '$(VERSION)' '$(DIST)' $(ARCHES)

# After "make build", "sudo make install" finds this up to date, and so root needs no Go.
$(BIN)/agentd: go.mod packaging/notices.sh $(wildcard */*.go */*/*.go */*/*/*.go configs/*/* clients/alsa/* clients/c/*.h)
	$(MAKE) build

install: $(BIN)/agentd ## Install under PREFIX and DESTDIR, keeping an existing config
	BIN='$(BIN)' PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' packaging/install.sh

uninstall: ## Remove what "make install" put there, except the config
	PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' packaging/install.sh uninstall

test-pi: ## Install the arm64 package on an emulated Raspberry Pi 3B, and test it there. STEPS=regexp picks steps
	test/pi/image.sh .cache/pi
	go test -tags pi -count=1 -timeout 90m -v ./test/pi -steps '$(STEPS)'
