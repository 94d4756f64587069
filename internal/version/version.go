// Package version holds the release that this binary was built from.
package version

// Version is stamped in by the build.
var Version = "0.1.0-dev"
