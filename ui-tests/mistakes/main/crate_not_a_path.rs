#[graceful::main(drain = "25s", grace = "30s", crate = 1)]
async fn main() {}
