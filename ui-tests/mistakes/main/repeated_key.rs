#[graceful::main(drain = "25s", grace = "30s", drain = "20s")]
async fn main() {}
