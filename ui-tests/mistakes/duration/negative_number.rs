#[graceful::main(drain = -5, grace = "30s")]
async fn main() {}
