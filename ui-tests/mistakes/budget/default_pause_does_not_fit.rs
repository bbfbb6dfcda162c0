#[graceful::on_shutdown(phase = "flush", timeout = "4s")]
async fn flush() {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
