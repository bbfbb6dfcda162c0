#[graceful::main(drain = "-5s", grace = "30s")]
async fn main() {}
