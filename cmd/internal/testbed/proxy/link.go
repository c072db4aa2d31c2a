package proxy

import (
	"bufio"
	"io"
	"net"
	"sync/atomic"
)

// A packet starts with three bytes of length and one that counts the packets of an exchange.
const (
	headerSize = 4
	comQuery   = 0x03
)

// link is one client's connection and its own to the server.
type link struct {
	client, server net.Conn
	// awaited is the action of the statement whose reply comes next.
	awaited atomic.Pointer[Action]
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}

// carryRequests returns when the link is to be closed.
func (l *link) carryRequests(decide Rule) {
	from := bufio.NewReader(l.client)
	for {
		header, err := from.Peek(headerSize)
		if err != nil {
			return
		}
		packet := make([]byte, headerSize+(int(header[0])|int(header[1])<<8|int(header[2])<<16))
		if _, err := io.ReadFull(from, packet); err != nil {
			return
		}
		to := l.server
		if len(packet) > headerSize && packet[3] == 0 && packet[headerSize] == comQuery {
			switch a := decide(string(packet[headerSize+1:])); {
			case a.Cut:
				return
			case a.Refuse != 0:
				to, packet = l.client, refusal(a.Refuse)
			case a.Instead != "":
				packet = append([]byte{byte(len(a.Instead) + 1), 0, 0, 0, comQuery}, a.Instead...)
			default:
				l.awaited.Store(&a)
			}
		}
		if _, err := to.Write(packet); err != nil {
			return
		}
	}
}

// carryReplies needs no framing: a server is silent from the end of one reply until the next request.
func (l *link) carryReplies() {
	defer l.close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := l.server.Read(buffer)
		if err != nil {
			return
		}
		if a := l.awaited.Swap(nil); a != nil {
			if a.Answered != nil && !a.Answered() || a.DropReply {
				return
			}
		}
		if _, err := l.client.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// refusal is the error packet that answers a statement.
func refusal(number uint16) []byte {
	body := append([]byte{0xff, byte(number), byte(number >> 8)}, "#HY000refused by the proxy"...)
	return append([]byte{byte(len(body)), 0, 0, 1}, body...)
}
