package playback

const MaxStreams = maxStreams
