package source

import "hash/maphash"

// Digest stands for an outside id that is only ever compared, so that its length costs no memory. That of "" is zero.
type Digest uint64

var digestSeed = maphash.MakeSeed()

// DigestOf gives the id's Digest, which differs from process to process.
func DigestOf(id string) Digest {
	if id == "" {
		return 0
	}
	return Digest(maphash.String(digestSeed, id))
}
