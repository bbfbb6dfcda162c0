#[graceful::on_shutdown(timeout = "1s")]
async fn flush() {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
