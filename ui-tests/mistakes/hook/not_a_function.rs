#[graceful::on_shutdown(phase = "flush")]
struct Flush;

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
