package engine_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pythonFilter gives each stack's line on stdin to the Python client, and prints a map to what the client sent for it.
const pythonFilter = `
import agentd, json, socket, sys, tempfile

with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
    server.bind(folder + "/s")
    server.listen()
    client, sent = agentd.Client(folder + "/s"), {}
    received = server.accept()[0].makefile()
    for line in sys.stdin.read().splitlines():
        message = json.loads(line)
        if message["event_type"] == sys.argv[1]:
            getattr(client, sys.argv[1])(message["payload"])
            client.send({})
            sent[line] = "".join(iter(received.readline, "{}\n")).strip()
print(json.dumps(sent))
`

// checkPythonFilter holds the Python client's tables of fields to the decoder: what it passes on must mean the same as the whole event.
func checkPythonFilter(t *testing.T, stack string, words vocabulary, cases []stackCase) {
	var lines []string
	wholes := make([]*stackRun, len(cases))
	for i, c := range cases {
		wholes[i] = newStackRun(t, nil, false).play(stack, words, c.steps)
		lines = append(lines, wholes[i].lines...)
	}
	python, stderr := exec.Command("python3", "-B", "-c", pythonFilter, stack), new(strings.Builder)
	python.Dir, python.Stdin, python.Stderr = "../clients/python", strings.NewReader(strings.Join(lines, "\n")), stderr
	output, err := python.Output()
	require.NoError(t, err, stderr)
	var sent map[string]string
	require.NoError(t, json.Unmarshal(output, &sent))
	require.NotEmpty(t, sent)

	for i, c := range cases {
		filtered := newStackRun(t, nil, false)
		filtered.rewritten = sent
		assert.Equal(t, wholes[i].output(), filtered.play(stack, words, c.steps).output(), c.name)
	}
}
