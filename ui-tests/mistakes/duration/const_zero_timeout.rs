use std::time::Duration;

#[graceful::on_shutdown(phase = "flush", timeout = Duration::ZERO)]
async fn flush() {}

fn main() {}
