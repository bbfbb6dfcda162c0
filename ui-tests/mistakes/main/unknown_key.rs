#[graceful::main(drain = "25s", grace = "30s", timeout = "5s")]
async fn main() {}
