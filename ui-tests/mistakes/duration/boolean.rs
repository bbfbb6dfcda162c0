#[graceful::main(drain = true, grace = "30s")]
async fn main() {}
