trait Sink {}

#[graceful::on_shutdown(phase = "flush")]
async fn flush(_sink: &dyn Sink) {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
