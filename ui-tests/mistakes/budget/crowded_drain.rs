#[graceful::on_shutdown(phase = "draining", timeout = "12s")]
async fn stop_consumer() {}

#[graceful::main(drain = "10s", grace = "30s")]
async fn main() {}
