#[graceful::on_shutdown(phase = "flush")]
async fn flush(_context: &graceful::Context) {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
