// go-zookeeper against three members. See program.ts for the dialogue.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

const patience = 30 * time.Second

var (
	servers = strings.Split(os.Args[1], ",")
	open    = zk.WorldACL(zk.PermAll)
)

func main() {
	client := connect()
	defer client.Close()
	nodes(client)
	fmt.Println("ok nodes")
	words(client)
	fmt.Println("ok words")
	failover(client)
	fmt.Println("ok failover")
}

func nodes(client *zk.Conn) {
	must(client.Create("/go", []byte("one"), 0, open))
	_, err := client.Create("/go", nil, 0, open)
	check(err == zk.ErrNodeExists, "a second create fails", err)
	results := must(client.Multi(
		&zk.CheckVersionRequest{Path: "/go", Version: 0},
		&zk.SetDataRequest{Path: "/go", Data: []byte("two"), Version: 0},
		&zk.CreateRequest{Path: "/go/job-", Acl: open, Flags: zk.FlagSequence},
	))
	check(results[1].Stat.Version == 1 && results[2].String == "/go/job-0000000000", "multi answers each part", results)

	must(client.CreateTTL("/go/brief", nil, zk.FlagTTL, open, time.Millisecond))
	until("the TTL node is swept", func() bool {
		exists, _, err := client.Exists("/go/brief")
		return err == nil && !exists
	})

	must(client.Create("/go/private", []byte("mine"), 0, zk.DigestACL(zk.PermAll, "orders", "orders-secret")))
	_, _, err = client.Get("/go/private")
	check(err == zk.ErrNoAuth, "the ACL holds", err)
	check(client.AddAuth("digest", []byte("orders:orders-secret")) == nil, "auth succeeds")
}

func words(client *zk.Conn) {
	check(fmt.Sprint(zk.FLWRuok(servers, patience)) == "[true true true]", "all answer ruok")

	stats, ok := zk.FLWSrvr(servers, patience)
	modes := map[zk.Mode]int{}
	for _, each := range stats {
		check(ok && each.Epoch > 0 && each.NodeCount >= 5, "srvr is parsed", each)
		modes[each.Mode]++
	}
	check(modes[zk.ModeLeader] == 1 && modes[zk.ModeFollower] == 2, "one leads and two follow", modes)

	lists, ok := zk.FLWCons(servers, patience)
	listed := 0
	for _, list := range lists {
		for _, each := range list.Clients {
			if each.SessionID == client.SessionID() && each.Timeout == int32(patience.Milliseconds()) {
				listed++
			}
		}
	}
	check(ok && listed == 1, "cons is parsed, and lists this session once", ok, listed)
}

func failover(client *zk.Conn) {
	session := client.SessionID()
	lock := zk.NewLock(client, "/go/lock", open)
	check(lock.Lock() == nil, "a free lock is taken")
	_, _, changed, err := client.GetW("/go")
	check(err == nil, "the watch is set", err)

	fmt.Println("ask kill-leader")
	must(fmt.Scanln(new(string)))
	other := connect()
	defer other.Close()
	must(other.Set("/go", []byte("three"), 1))
	event := <-changed
	check(event.Type == zk.EventNodeDataChanged, "the watch outlives the leader", event)
	data, _, err := client.Get("/go/private")
	check(string(data) == "mine" && client.SessionID() == session, "so do the session and its identity", err)

	taken := make(chan error, 1)
	go func() { taken <- zk.NewLock(other, "/go/lock", open).Lock() }()
	until("the other queues for the lock", func() bool {
		queue, _, _ := client.Children("/go/lock")
		return len(queue) == 2
	})
	check(len(taken) == 0 && lock.Unlock() == nil, "the lock is still held")
	check(<-taken == nil, "the other gets it")
}

func connect() *zk.Conn {
	client, _, err := zk.Connect(servers, patience)
	check(err == nil, "the client starts", err)
	until("the client connects", func() bool { return client.State() == zk.StateHasSession })
	return client
}

func until(what string, condition func() bool) {
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		check(time.Now().Before(deadline), what)
	}
}

func must[Value any](value Value, err error) Value {
	check(err == nil, "the call succeeds", err)
	return value
}

func check(holds bool, what string, seen ...any) {
	if !holds {
		log.Panicf("Not true: %s %+v", what, seen)
	}
}
