package serve

import (
	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/internal/httpwire"
)

// Each extern takes the request's id, and whether its caller is alone: see [exchange.alone].

const extern = "the compiler replaces this body"

//cordon:extern cordon.http.read http.serve Network,Allocates async
func hostRead(id int64, alone bool, size int) (httpwire.Chunk, Room) { panic(extern) }

//cordon:extern cordon.http.write http.serve Network,Allocates async
func hostWrite(id int64, alone bool, out httpwire.Output) (httpwire.Outcome, Room) { panic(extern) }

//cordon:extern cordon.http.next http.serve Network,Allocates async
func hostNext(id int64, alone bool, p httpwire.Pass) (httpwire.Event, Room) { panic(extern) }

//cordon:extern cordon.http.reply http.serve Network,Allocates async
func hostReply(id int64, alone bool, r httpwire.Reply) (httpwire.Event, Room) { panic(extern) }

//cordon:extern cordon.http.feed http.serve Network,Allocates async
func hostFeed(id int64, alone bool, f httpwire.Feed) (httpwire.Demand, Room) { panic(extern) }

//cordon:extern cordon.http.cancel http.serve Network,Allocates async
func hostCancel(id int64, alone bool, c httpwire.Cancel) (struct{}, Room) { panic(extern) }

//cordon:extern cordon.http.room http.serve Network,Allocates async
func hostRoom(id int64, alone bool, _ struct{}) (struct{}, Room) { panic(extern) }

// alone reports whether the request has nothing to do but wait for the host, which can then spare a goroutine.
func (x *exchange) alone() bool { return rt.Alone() && rt.ActiveRun().Request == any(x) }

// outcomeOf describes an error of the plugin's own.
func outcomeOf(err error) httpwire.Outcome {
	o := httpwire.OutcomeOf(err)
	if o.Kind == httpwire.Other {
		const most = 1 << 10
		o.Text = err.Error()
		o.Text = o.Text[:min(len(o.Text), most)]
	}
	return o
}
