struct Pool;

#[graceful::on_shutdown(phase = "flush")]
async fn flush(_pool: Pool) {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
