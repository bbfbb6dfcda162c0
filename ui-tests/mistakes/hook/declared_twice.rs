#[graceful::on_shutdown(phase = "flush")]
#[graceful::on_shutdown(phase = "close")]
async fn flush() {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
