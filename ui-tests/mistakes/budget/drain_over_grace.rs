#[graceful::main(drain = "45s", grace = "30s")]
async fn main() {}
