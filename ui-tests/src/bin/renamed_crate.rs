//! The crate is renamed and re-exported, and the names that an expansion might rely on are taken.

#![no_implicit_prelude]
#![allow(dead_code)]

extern crate graceful as lifecycle;
// From here on, `::graceful` is this crate.
extern crate self as graceful;

mod sdk {
    pub(crate) use ::lifecycle as shutdown;
}

mod core {}
mod inventory {}
mod std {}
mod tokio {}

struct Duration;
struct Option;
struct Result;

#[::lifecycle::main(drain = "1s", grace = "5s", worker_threads = 1, only = ["crate"], crate = "::lifecycle")]
async fn main() {
    ::lifecycle::provide(7_u8);
}

#[::lifecycle::on_shutdown(phase = "flush", timeout = "2s", crate = ::lifecycle)]
async fn renamed(number: &u8) {
    ::std::println!("renamed {number}");
}

#[sdk::shutdown::on_shutdown(phase = "close", crate = "sdk::shutdown")]
fn re_exported() {
    ::std::println!("re-exported");
}
