#[graceful::main(drain = "25s", grace = "30s", margin = "0s")]
async fn main() {}
