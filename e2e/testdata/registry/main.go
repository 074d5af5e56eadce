// Command registry is a catalog's gRPC server with one package, its health probe, and a client that never stops asking.
//
//	registry serve PACKAGE
//	registry ask HOST:PORT
//	grpc_health_probe -addr=HOST:PORT
package main

import (
	"context"
	"log"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// listPackages is that of Operator Lifecycle Manager's api.Registry, whose answers are, on the wire, one string each.
var listPackages = grpc.StreamDesc{StreamName: "ListPackages", ServerStreams: true}

func main() {
	switch address, probing := strings.CutPrefix(os.Args[1], "-addr="); {
	case probing:
		if must(healthv1.NewHealthClient(dial("localhost"+address)).Check(context.Background(), &healthv1.HealthCheckRequest{})).Status != healthv1.HealthCheckResponse_SERVING {
			os.Exit(1)
		}
	case os.Args[1] == "serve":
		serve(os.Args[2])
	default:
		// Once only: the harness's DNS asks the API server each time, and a slow answer would count against the catalog.
		service := must(net.ResolveTCPAddr("tcp", os.Args[2])).String()
		go ask("kept", service)
		ask("fresh", service)
	}
}

func serve(name string) {
	server, method := grpc.NewServer(), listPackages
	method.Handler = func(_ any, stream grpc.ServerStream) error { return stream.SendMsg(wrapperspb.String(name)) }
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "api.Registry", Streams: []grpc.StreamDesc{method}}, nil)
	healthv1.RegisterHealthServer(server, health.NewServer())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, server.GracefulStop)
	if err := server.Serve(must(net.Listen("tcp", ":50051"))); err != nil {
		log.Fatal(err)
	}
}

// ask prints each answer that differs from the last. A fresh client connects anew for each request.
func ask(client, address string) {
	conn, last, count := dial(address), "", 0
	for range time.Tick(100 * time.Millisecond) {
		answer, err := request(conn)
		if err != nil {
			answer = "failed: " + err.Error()
		}
		if count++; answer != last {
			log.Printf("%s %s at request %d", client, answer, count)
		}
		if last = answer; client == "fresh" {
			_ = conn.Close()
			conn = dial(address)
		}
	}
}

func request(conn *grpc.ClientConn) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	stream, err := conn.NewStream(ctx, &listPackages, "/api.Registry/ListPackages")
	if err != nil {
		return "", err
	}
	_ = stream.SendMsg(&emptypb.Empty{}) // RecvMsg has the cause of a failure
	var name wrapperspb.StringValue
	err = stream.RecvMsg(&name)
	return name.Value, err
}

func dial(address string) *grpc.ClientConn {
	return must(grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials())))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
