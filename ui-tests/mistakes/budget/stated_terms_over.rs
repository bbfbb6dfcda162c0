#[graceful::main(pause = "5s", drain = "20s", cleanup = "5s", margin = "1s", grace = "30s")]
async fn main() {}
