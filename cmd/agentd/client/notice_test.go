package client

import (
	"errors"
	"io/fs"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoticeFlagsAreTakenAsPeopleTypeThem(t *testing.T) {
	for flags, want := range map[NoticeFlags]string{
		{}:                                 `{"event_type":"notice.show","payload":{"id":"a"}}`,
		{Clear: true}:                      `{"event_type":"notice.clear","payload":{"id":"a"}}`,
		{Progress: "0", Seconds: "2.5"}:    `{"event_type":"notice.show","payload":{"id":"a","progress":0,"seconds":2.5}}`,
		{Progress: "40 %", Seconds: "10m"}: `{"event_type":"notice.show","payload":{"id":"a","progress":0.4,"seconds":600}}`,
	} {
		line, err := flags.Line("a")
		require.NoError(t, err)
		assert.JSONEq(t, want, string(line))
	}
	for flags, want := range map[NoticeFlags]string{
		{Progress: "40"}:            "progress: want a number from 0 to 1, or a percentage",
		{Progress: "NaN"}:           "progress: want",
		{Seconds: "inf"}:            "seconds: want a number such as",
		{Seconds: "-1"}:             "seconds: want a number from 0",
		{Color: "teal"}:             "color: want",
		{Clear: true, Color: "red"}: "--clear takes only",
	} {
		_, err := flags.Line("a")
		assert.ErrorContains(t, err, want)
	}
}

func TestAwaitWaitsOnlyForADaemonThatMayYetCome(t *testing.T) {
	absent := errors.New("no daemon")
	for _, c := range []struct {
		wait, upAfter, took time.Duration
		failure, want       error
	}{
		{wait: 5 * time.Second, upAfter: time.Second, took: time.Second, failure: absent},
		{wait: 5 * time.Second, upAfter: time.Hour, took: 5 * time.Second, failure: absent, want: absent},
		{wait: 5 * time.Second, upAfter: time.Hour, failure: fs.ErrPermission, want: fs.ErrPermission},
		{upAfter: time.Hour, failure: absent, want: absent},
		{failure: absent},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			_, err := Await(t.Context(), c.wait, func() (*net.UnixConn, error) {
				if time.Since(began) < c.upAfter {
					return nil, c.failure
				}
				return new(net.UnixConn), nil
			})
			assert.Equal(t, c.want, err)
			assert.Equal(t, c.took, time.Since(began))
		})
	}
}
