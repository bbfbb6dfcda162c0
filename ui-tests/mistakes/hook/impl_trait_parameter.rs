#[graceful::on_shutdown(phase = "flush")]
async fn flush(_log: &impl std::io::Write) {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
