#[graceful::main(drain = "30s", grace = "30s")]
async fn main() {}
