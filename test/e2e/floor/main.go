// Command floor is the least that any program could do for an event: read a line from a socket, and write a frame.
// The benchmarks measure it beside agentd. Usage: floor SOCKET FRAMES
package main

import (
	"bufio"
	"log"
	"net"
	"os"
	"strconv"
	"strings"
	"time"
)

func main() {
	frames, err := os.Create(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("unix", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	conn, err := listener.Accept()
	if err != nil {
		log.Fatal(err)
	}
	pixels := strings.Repeat(" 0000ff", 12) + "\n"
	var frame []byte
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		frame = append(strconv.AppendInt(frame[:0], time.Now().UnixNano(), 10), pixels...)
		if _, err := frames.Write(frame); err != nil {
			log.Fatal(err)
		}
	}
}
