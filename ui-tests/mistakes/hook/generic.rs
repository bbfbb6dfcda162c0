#[graceful::on_shutdown(phase = "flush")]
async fn flush<T>(_log: &T) {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
