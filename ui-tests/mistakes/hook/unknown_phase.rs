#[graceful::on_shutdown(phase = "cleanup")]
async fn flush() {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
