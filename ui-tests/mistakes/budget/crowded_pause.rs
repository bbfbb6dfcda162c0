#[graceful::on_shutdown(phase = "stopping", timeout = "3s")]
async fn deregister() {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
