#[graceful::on_shutdown(phase = "flush", order = "first")]
async fn flush() {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
