#[graceful::on_shutdown(phase = "flush", timeout = "2s")]
async fn flush() {}

#[graceful::on_shutdown(phase = "close", timeout = "1s")]
async fn close() {}

#[graceful::main(drain = "20s", cleanup = "2s", grace = "30s")]
async fn main() {}
