use std::time::Duration;

const GRACE: Duration = Duration::from_secs(10);
const FLUSH: Duration = Duration::from_millis(2500);

#[graceful::on_shutdown(phase = "flush", timeout = FLUSH)]
async fn flush() {}

#[graceful::main(drain = Duration::from_secs(8), grace = GRACE)]
async fn main() {}
