#[graceful::on_shutdown(phase = "flush", priority = 1)]
async fn flush() {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
