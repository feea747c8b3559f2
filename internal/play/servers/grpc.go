package servers

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"

	"golang.org/x/net/http2"
)

const frameHead = 9

// firstFrame returns the header of the frame that bytes start with, if they hold all of it.
func firstFrame(data []byte) (frame http2.FrameHeader, whole bool) {
	frame, err := http2.ReadFrameHeader(bytes.NewReader(data))
	return frame, err == nil && len(data) >= frameHead+int(frame.Length)
}

func endsStream(f http2.FrameHeader) bool {
	return (f.Type == http2.FrameData || f.Type == http2.FrameHeaders) && f.Flags.Has(http2.FlagDataEndStream)
}

// converseHTTP2 waits for the end of each call whose request has ended, and for the
// acknowledgement of settings and pings. That serves unary calls, and streams that end.
func converseHTTP2(conn net.Conn) func([]byte) (Answer, error) {
	var unread []byte
	answers, ended := bufio.NewReader(conn), map[uint32]bool{}
	return func(sent []byte) (a Answer, err error) {
		unread = bytes.TrimPrefix(append(unread, sent...), []byte(http2.ClientPreface))
		acknowledgements, calls := 0, map[uint32]bool{}
		for f, whole := firstFrame(unread); whole; f, whole = firstFrame(unread) {
			unread = unread[frameHead+f.Length:]
			if (f.Type == http2.FrameSettings || f.Type == http2.FramePing) && !f.Flags.Has(http2.FlagPingAck) {
				acknowledgements++
			} else if endsStream(f) && !ended[f.StreamID] {
				calls[f.StreamID] = true
			}
		}
		for _, err = conn.Write(sent); err == nil && (acknowledgements > 0 || len(calls) > 0); {
			frame := make([]byte, frameHead)
			if _, err = io.ReadFull(answers, frame); err != nil {
				break
			}
			frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame)>>8)...)
			_, err = io.ReadFull(answers, frame[frameHead:])
			f, _ := firstFrame(frame)
			if a.Data = append(a.Data, frame...); endsStream(f) || f.Type == http2.FrameRSTStream {
				ended[f.StreamID] = true
				delete(calls, f.StreamID)
			} else if (f.Type == http2.FrameSettings || f.Type == http2.FramePing) && f.Flags.Has(http2.FlagPingAck) {
				acknowledgements--
			}
		}
		return a, err
	}
}

func nameHTTP2(sent []byte) string {
	for f, whole := firstFrame(sent); whole; f, whole = firstFrame(sent) {
		if sent = sent[frameHead+f.Length:]; endsStream(f) {
			return "a call"
		}
	}
	return ""
}
