#[graceful::on_shutdown(phase = "flush")]
async fn flush(_report: &graceful::Report) {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
