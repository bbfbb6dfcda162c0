//! Real clients across a SIGTERM: every request that a handler executed is answered, or is named.

use std::net::SocketAddr;
use std::process::Command;

use futures_util::future::join_all;
use graceful_tests::{Exit, Process, Signal};

use crate::grpc::{channel, unary};

const CALLERS: usize = 8;
/// Far more than a caller can make before the listener closes.
const MOST_CALLS: usize = 5_000;

/// Runs `load`, which returns how many answers it got, and sends SIGTERM in the midst of it.
/// With `stuck`, that many of its requests hang in their handlers.
fn across_sigterm(stuck: usize, load: impl FnOnce(SocketAddr) -> usize + Send) -> Exit {
    let mut command = Command::new(env!("CARGO_BIN_EXE_counting"));
    command.arg(stuck.to_string());
    let mut server = Process::spawn(command);
    let address = server.address();
    let (exit, answered) = std::thread::scope(|scope| {
        let load = scope.spawn(move || load(address));
        server.wait_for("under load");
        server.signal(Signal::SIGTERM);
        (server.wait(), load.join().unwrap())
    });
    let (_, executed) = exit.stdout.split_once("executed ").expect("a count");
    let executed: usize = executed.trim().parse().unwrap();
    println!("executed {executed}, answered {answered}, stuck {stuck}");
    assert_eq!(executed, answered + stuck, "{exit}");
    exit
}

/// Each caller goes on until the listener has closed.
#[tokio::main(flavor = "current_thread")]
async fn call_until_refused<C>(
    address: SocketAddr,
    connect: impl AsyncFnOnce() -> C,
    call: impl AsyncFn(&C) -> bool,
) -> usize {
    let client = connect().await;
    let caller = async |_| {
        let mut answered = 0;
        for _ in 0..MOST_CALLS {
            if call(&client).await {
                answered += 1;
            } else if tokio::net::TcpStream::connect(address).await.is_err() {
                break;
            }
        }
        answered
    };
    join_all((0..CALLERS).map(caller)).await.iter().sum()
}

fn with_reqwest(address: SocketAddr, client: reqwest::ClientBuilder) -> usize {
    let connect = async || client.no_proxy().build().unwrap();
    call_until_refused(address, connect, async |client| {
        match client.post(format!("http://{address}/work")).send().await {
            Ok(response) => response.text().await.is_ok_and(|text| text == "done\n"),
            Err(_) => false,
        }
    })
}

fn with_reqwest_http2(address: SocketAddr) -> usize {
    with_reqwest(address, reqwest::Client::builder().http2_prior_knowledge())
}

fn output_of(program: &str, arguments: &str) -> String {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace());
    Process::spawn(command).wait().stdout
}

#[test]
fn reqwest_over_http1() {
    let client = reqwest::Client::builder().http1_only();
    across_sigterm(0, |address| with_reqwest(address, client)).assert_code(0);
}

#[test]
fn reqwest_over_http2() {
    across_sigterm(0, with_reqwest_http2).assert_code(0);
}

#[test]
fn requests_that_hang_among_the_rest_are_named() {
    across_sigterm(3, with_reqwest_http2)
        .assert_code(124)
        .assert_stderr(&["3 x request POST /work"]);
}

#[test]
fn tonic() {
    let call = async |channel: &tonic::transport::Channel| {
        let reply = unary(channel.clone(), "/test.Counter/Work", String::new());
        reply.await.is_ok_and(|text| text == "done\n")
    };
    let load = |address| call_until_refused(address, async || channel(address).await, call);
    across_sigterm(0, load).assert_code(0);
}

#[test]
#[ignore = "needs curl"]
fn curl() {
    // One call at a time for HTTP/2: curl 7.88 cannot reuse a connection made with prior knowledge.
    for options in [
        "--http1.1 --parallel --parallel-max 8",
        "--http2-prior-knowledge",
    ] {
        let load = |address| {
            let common = format!("-q --silent --noproxy * {options} http://{address}/work");
            if options.contains("parallel") {
                return output_of("curl", &format!("{common}?[1-{MOST_CALLS}]"))
                    .matches("done")
                    .count();
            }
            let calls = (0..MOST_CALLS).map(|_| output_of("curl", &common));
            calls.take_while(|output| output == "done\n").count()
        };
        across_sigterm(0, load).assert_code(0);
    }
}

#[test]
#[ignore = "needs h2load, from nghttp2"]
fn h2load() {
    for options in ["--max-concurrent-streams 16", "--h1"] {
        let load = |address| {
            let arguments = format!("-n 100000 -c {CALLERS} {options} http://{address}/work");
            let output = output_of("h2load", &arguments);
            let (before, _) = output.split_once(" succeeded").expect(&output);
            before.rsplit(' ').next().unwrap().parse().unwrap()
        };
        across_sigterm(0, load).assert_code(0);
    }
}
