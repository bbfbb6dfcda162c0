#[graceful::main(drain = "25s", grace = "30s", crate = "missing")]
async fn main() {}
